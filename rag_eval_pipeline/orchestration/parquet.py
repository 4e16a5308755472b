"""The IO manager that carries a sharded run between machines, as Parquet in a shared folder."""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

import dagster as dg

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.documents import Document, Snapshot
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.evaluation.shards import Shard
from rag_eval_pipeline.store.files import parse_json, to_json, validate, write_atomically

_HEADER = b"rag-eval"
_KEPT_SECONDS = 7 * 24 * 3600


class ParquetIOManager(dg.IOManager):
    """A row is a document of a `Corpus` or a result of a `Shard`; the rest is in the metadata.

    A file is replaced in one step, under a name that its step decides. So a worker that is killed
    leaves no half of one, and a shard that runs twice leaves only one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "shards"

    def handle_output(self, context: dg.OutputContext, obj: Corpus | Shard) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        if isinstance(obj, Corpus):
            header = to_json(obj.snapshot)
            rows = [{"id": d.id, "title": d.title, "text": d.text} for d in obj.documents.values()]
        else:
            header = to_json(obj.model_copy(update={"results": ()}))
            rows = [
                {"case_id": result.case_id, "record": result.model_dump_json(exclude_none=True)}
                for result in obj.results
            ]
        buffer = pa.BufferOutputStream()
        pq.write_table(pa.Table.from_pylist(rows, metadata={_HEADER: json.dumps(header)}), buffer)
        write_atomically(path := self._path(context), buffer.getvalue().to_pybytes())
        context.add_output_metadata({"path": dg.MetadataValue.path(path), "rows": len(rows)})

    def load_input(self, context: dg.InputContext) -> Corpus | Shard:
        import pyarrow.parquet as pq

        if not (path := self._path(context)).is_file():
            raise dg.Failure(
                f"{path} was written by another step, but is not here. Mount `execution.storage` "
                "at this path on every worker."
            )
        table = pq.ParquetFile(path).read()
        header = parse_json(table.schema.metadata[_HEADER].decode(), str(path))
        if "text" in table.column_names:
            documents = {row["id"]: Document(**row) for row in table.to_pylist()}
            return Corpus(validate(Snapshot, header, path), documents)
        results = [CaseResult.model_validate_json(row["record"]) for row in table.to_pylist()]
        return validate(Shard, {**header, "results": results}, path)

    def clear(self, run_id: str) -> None:
        """Remove a committed run's files, and those of runs that failed over a week ago."""
        for folder in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if folder.name == run_id or time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)

    def _path(self, context: dg.InputContext | dg.OutputContext) -> Path:
        run_id, *names = context.get_identifier()
        return self._folder / run_id / f"{'.'.join(names)}.parquet"
