from typing import Any

import pyarrow as pa
from django.db import migrations


def compress(apps: Any, schema_editor: Any) -> None:
    chunks = apps.get_model("coding", "Chunk").objects.using(schema_editor.connection.alias)
    for pk in list(chunks.values_list("pk", flat=True)):
        packed = pa.compress(chunks.get(pk=pk).data, "zstd", asbytes=True)
        chunks.filter(pk=pk).update(data=packed)


class Migration(migrations.Migration):
    dependencies = [("coding", "0001_initial")]
    operations = [migrations.RunPython(compress)]
