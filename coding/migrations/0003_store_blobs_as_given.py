"""PostgreSQL would try to compress what is compressed already, which slows every import."""

from typing import Any

from django.db import migrations


def store_as_given(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        for table in ("coding_block", "coding_chunk"):
            schema_editor.execute(f"ALTER TABLE {table} ALTER COLUMN data SET STORAGE EXTERNAL")


class Migration(migrations.Migration):
    dependencies = [("coding", "0002_compress_chunks")]
    operations = [migrations.RunPython(store_as_given, migrations.RunPython.noop)]
