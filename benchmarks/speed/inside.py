"""The steps that run inside an installation: its accounts, its queue, and the bare import."""

import os
import sys
import time
from pathlib import Path

import django
import pyarrow.csv

os.environ["DJANGO_SETTINGS_MODULE"] = "doubleread.settings"
django.setup()

from django.contrib.auth.hashers import make_password  # noqa: E402
from django.db import connection, transaction  # noqa: E402

from coding.codebooks import presence_questions  # noqa: E402
from coding.members import add_member  # noqa: E402
from coding.studies import find_study  # noqa: E402
from doubleread.api.tokens import create_token  # noqa: E402
from review.batches import enqueue  # noqa: E402
from review.models.work import Batch  # noqa: E402


def accounts(password: str) -> str:
    """Eight coders, and an analyst who also supervises. Returns the analyst's API token."""
    study, hashed = find_study("twin"), make_password(password)
    people = [(f"coder{n}", "coder") for n in range(8)]
    for name, role in [*people, ("analyst", "supervisor"), ("analyst", "analyst")]:
        user = add_member(study=study, username=name, role=role, actor=None).user
        user.password = hashed
        user.save()
    return create_token(user=user, name="benchmark")


def queue(narratives: str) -> str:
    """The last narratives of the study go to the head of the queue, with six questions each."""
    study = find_study("twin")
    batch = Batch.objects.create(study=study, name="Benchmark", purpose="review", priority=1)
    positions = range(study.narrative_count - int(narratives), study.narrative_count)
    questions = presence_questions(study)[:6]
    return str(
        len(enqueue(batch=batch, wanted=((at, q.pk) for at in positions for q in questions)))
    )


def bare(folder: str) -> str:
    """Seconds for PyArrow to read both files and the driver to insert them, with no index."""
    start = time.perf_counter()
    for name in ("narratives", "scores"):
        reader = pyarrow.csv.open_csv(Path(folder, f"{name}.csv"))
        kinds = {"int64": "bigint", "double": "double precision", "string": "text"}
        columns = ", ".join(f'"{field.name}" {kinds[str(field.type)]}' for field in reader.schema)
        with transaction.atomic(), connection.cursor() as wrapped:
            wrapped.execute(f"CREATE TABLE bare_{name} ({columns})")
            if connection.vendor == "sqlite":
                insert = f"INSERT INTO bare_{name} VALUES ({','.join('?' * len(reader.schema))})"
                for batch in reader:
                    rows = zip(*batch.to_pydict().values(), strict=True)
                    connection.connection.executemany(insert, rows)
                continue
            with wrapped.cursor.copy(f"COPY bare_{name} FROM STDIN (FORMAT csv)") as copy:
                for batch in reader:
                    sink = pyarrow.BufferOutputStream()
                    pyarrow.csv.write_csv(
                        batch, sink, pyarrow.csv.WriteOptions(include_header=False)
                    )
                    copy.write(memoryview(sink.getvalue()))
    return str(time.perf_counter() - start)


print({"accounts": accounts, "queue": queue, "bare": bare}[sys.argv[1]](*sys.argv[2:]))
