"""Keeping an uploaded file until a worker has imported it."""

import gzip
import io
from dataclasses import asdict
from datetime import timedelta
from typing import IO, Any

import pyarrow as pa
from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from coding.bulk import insert_blobs, read_blobs
from coding.errors import Refusal
from coding.imports.importing import Imported, Options
from coding.imports.kinds import find_kind, import_file
from coding.jobs import cancel_job, start_job
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.models.uploads import Chunk, ProblemList, Upload
from coding.packing import packed
from coding.progress import Progress
from coding.reading import BadRows, limits

CHUNK_BYTES = 2**19
KEPT = timedelta(days=1)
GONE = "The uploaded file has been removed. Upload it again."


def save_upload(*, study: Study, kind: str, file: File[Any], actor: User | None) -> Upload:
    """In short transactions, so that coders never wait long."""
    name = "".join(filter(str.isprintable, file.name or ""))[-255:] or "The file"
    limits.check_size(name, file.size)
    upload = Upload.objects.create(study=study, kind=find_kind(kind).name, name=name, actor=actor)
    try:
        file.seek(0)
        chunks = enumerate(iter(lambda: file.read(CHUNK_BYTES), b""))
        for group in packed(chunks, lambda data: pa.compress(data, "zstd", asbytes=True)):
            insert_blobs(Chunk, ["number", "data"], group.items(), upload_id=upload.pk)
    except BaseException:
        discard_upload(upload=upload)
        raise
    upload.size = file.size
    if not Upload.objects.filter(pk=upload.pk).update(size=upload.size):
        raise Refusal(GONE)
    return upload


def open_upload(upload: Upload) -> IO[bytes]:
    return io.BufferedReader(_Chunks(upload), CHUNK_BYTES)


@transaction.atomic
def start_import(*, upload: Upload, options: Options, actor: User | None) -> Job:
    """Import it in the background. Asked again while that runs, it gives the same job."""
    upload.study.lock()
    found = Upload.objects.filter(pk=upload.pk, size__isnull=False).first()
    if found is None:
        raise Refusal(GONE)
    if found.job and found.job.active:
        return found.job
    upload.options = asdict(options)
    upload.job = start_job(
        study=upload.study,
        actor=actor,
        title=f"Importing {upload.name}",
        work=import_upload,
        upload_id=upload.pk,
    )
    upload.save(update_fields=["options", "job"])
    ProblemList.objects.filter(upload=upload).delete()
    return upload.job


def import_upload(job: Job, progress: Progress, upload_id: int) -> dict[str, Any]:
    """A refused upload is kept, so that it can be tried with other columns or options."""
    upload = Upload.objects.filter(pk=upload_id).first()
    # The result is stored before the file goes, for a worker that is killed while deleting it.
    if not job.result:
        if upload is None or upload.size is None:
            raise Refusal(GONE)
        imported = _import(upload, job, progress)
        job.result = {**asdict(imported), "url": reverse("data", args=[job.study.slug])}
        job.save(update_fields=["result"])
    if upload:
        _delete(upload)
    return job.result


def _import(upload: Upload, job: Job, progress: Progress) -> Imported:
    try:
        return import_file(
            study=job.study,
            kind=upload.kind,
            file=open_upload(upload),
            name=upload.name,
            options=Options.from_json(upload.options),
            actor=job.actor,
            progress=progress,
        )
    except BadRows as bad:
        listed = {"data": gzip.compress(bad.csv(), 1)}
        ProblemList.objects.update_or_create(upload=upload, defaults=listed)
        raise


def problem_list(upload: Upload) -> bytes | None:
    """Every row for which the last attempt was refused, as CSV."""
    found = ProblemList.objects.filter(upload=upload).first()
    return gzip.decompress(found.data) if found else None


def discard_upload(*, upload: Upload) -> None:
    if upload.job:
        cancel_job(job=upload.job)
    _delete(upload)


def expire_uploads() -> None:
    """An upload holds unredacted text, so one that nobody imports does not stay."""
    for upload in Upload.objects.filter(created__lt=timezone.now() - KEPT):
        if not (upload.job and upload.job.active):
            _delete(upload)


def _delete(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk).update(size=None)
    chunks = list(Chunk.objects.filter(upload=upload).values_list("pk", flat=True))
    for start in range(0, len(chunks), 8):
        Chunk.objects.filter(pk__in=chunks[start : start + 8]).delete()
    Upload.objects.filter(pk=upload.pk).delete()


class _Chunks(io.RawIOBase):
    def __init__(self, upload: Upload) -> None:
        self.upload, self.size, self.at = upload.pk, upload.size or 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.at = max(0, offset + (0, self.at, self.size)[whence])
        return self.at

    def readinto(self, buffer: Any) -> int:
        if self.at >= self.size:
            return 0
        number, start = divmod(self.at, CHUNK_BYTES)
        found = read_blobs(Chunk, "upload_id = %s AND number = %s", self.upload, number)
        if not found:
            raise Refusal(GONE)
        size = min(CHUNK_BYTES, self.size - number * CHUNK_BYTES)
        chunk = pa.decompress(*found.values(), size, "zstd", asbytes=True)
        data = chunk[start : start + len(buffer)]
        buffer[: len(data)] = data
        self.at += len(data)
        return len(data)
