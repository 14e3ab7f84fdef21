from collections import defaultdict
from itertools import batched
from typing import Any

from django.db import migrations, models


def fill(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    seats = apps.get_model("review", "Seat").objects.using(alias).filter(pair__vacant=True)
    seated: dict[int, str] = defaultdict(lambda: " ")
    for pair, coder in seats.order_by("coder").values_list("pair", "coder"):
        seated[pair] += f"{coder} "
    alike = defaultdict(list)
    for pair, coders in seated.items():
        alike[coders].append(pair)
    pairs = apps.get_model("review", "Pair").objects.using(alias)
    for coders, ids in alike.items():
        for part in batched(ids, 500, strict=False):
            pairs.filter(pk__in=part).update(seated=coders)


class Migration(migrations.Migration):
    dependencies = [("review", "0002_backlog")]
    operations = [
        migrations.AddField("pair", "seated", models.TextField(blank=True)),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
