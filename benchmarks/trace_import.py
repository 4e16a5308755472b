"""Time and peak memory of `rag-eval traces import`, at two sizes and in both formats."""

import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.processes import python, rag_eval

SIZES = (10_000, 100_000)
MALFORMED_EVERY = 1000
_START = 1_740_000_000
_PROSE = " ".join(f"w{n:x}" for n in random.Random(0).choices(range(2**24), k=200_000))


def _text(chance: random.Random, words: int) -> str:
    start = chance.randrange(len(_PROSE) - 1000)
    return _PROSE[start : start + 8 * words] + "."


def _plain(number: int) -> dict[str, object]:
    chance = random.Random(number)
    return {
        "id": f"{chance.getrandbits(128):032x}",
        "time": _START + 12 * number,
        "question": _text(chance, 10),
        "contexts": [_text(chance, 100) for _ in range(4)],
        "answer": _text(chance, 40),
        "rating": chance.choice([-1, 1, *[None] * 38]),
        "latency_ms": {"retrieval": chance.uniform(20, 80), "total": chance.uniform(500, 2000)},
    }


def _otlp(number: int) -> dict[str, object]:
    trace, start = _plain(number), (_START + 12 * number) * 10**9
    retrieval = {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": trace["question"],
        "gen_ai.retrieval.documents": json.dumps(trace["contexts"]),
    }
    said = [{"role": "assistant", "parts": [{"type": "text", "content": trace["answer"]}]}]
    chat = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(said)}
    spans = [
        {
            "traceId": trace["id"],
            "spanId": f"{position + 1:016x}",
            "parentSpanId": f"{1:016x}" if position else "",
            "startTimeUnixNano": str(start + position),
            "endTimeUnixNano": str(start + 10**9),
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in fields.items()],
        }
        for position, fields in enumerate(({"corpus_version": "v1"}, retrieval, chat))
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def _measure(name: str, record: Callable[[int], object], size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "traces.jsonl")
        Path(folder, "rag-eval.yaml").write_text("corpus: docs\nconfigs: {a: {kind: builtin}}\n")
        with file.open("w") as lines:
            for number in range(size):
                lines.write(json.dumps(record(number)) + "\n")
                if number % MALFORMED_EVERY == 0:
                    lines.write('{"id": "cut off\n')
        run = rag_eval("traces", "import", file, "--json", "--project", folder)
        whole = python("-c", "import sys; rows = open(sys.argv[1]).readlines()", file)
        found = json.loads(run.output)
        print(
            f"{name:5} {size:7,} traces, {file.stat().st_size / 1e6:4.0f} MB: "
            f"{found['added']:7,} added, {found['malformed']:3} malformed, "
            f"{run.cpu_seconds:5.1f} CPU-s, peak {run.megabytes:4.0f} MB "
            f"(holding the file's lines alone: {whole.megabytes:4.0f} MB)",
            flush=True,
        )


def main() -> None:
    for name, record in (("JSONL", _plain), ("OTLP", _otlp)):
        for size in SIZES:
            _measure(name, record, size)


if __name__ == "__main__":
    main()
