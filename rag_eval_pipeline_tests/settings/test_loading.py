import pytest

from rag_eval_pipeline import Project
from rag_eval_pipeline.domain.errors import UserError

START = "corpus: docs\nconfigs:\n  app: {kind: builtin}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "gate: {}", r"line 4.*Did you mean 'gates'"),
        (START + "  b:\n    kind: builtin\n    topk: 3", r"line 6.*Did you mean 'top_k'"),
        (START + "  b: {top_k: 3}", r"line 4.*`kind` is required.*builtin"),
        (START + "gates:\n  recal@5: {tolerance: 0.1}", r"line 5.*Did you mean 'recall@5'"),
        (START + "gates:\n  mrr: {tolerence: 0.1}", r"line 5.*Did you mean 'tolerance'"),
        (START + "gates:\n  recall@10: {tolerance: 0.1}", r"line 5.*'app' returns 5"),
        (START + "gates:\n  recall@5: {tolerance: 3}", r"line 5.*no drop can exceed"),
        (START + "gates:\n  context_chars: {floor: 3}", r"line 5.*use `ceiling`"),
        (START + "deploy: {configs: [ap]}", r"line 4.*Did you mean 'app'"),
        (START + "deploy: {command: ./go now}", r"line 4.*list of arguments"),
        (START + "corpus: other", r"line 1.*again on line 4"),
        (START + "\tgates: {}", r"line 4: not valid YAML"),
        (START + "x: &a [*a]", r"nested deeper"),
        (START + "Gates: {}", r"line 4.*Did you mean 'gates'"),
        (START + "  b: {kind: Builtin}", r"line 4.*'Builtin'.*'builtin'"),
        ("corpus: docs", r"`configs` is required"),
    ],
)
def test_a_mistake_names_its_line_and_the_fix(shop, text, message):
    (shop.root / "rag-eval.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        shop.project.status()


def test_what_init_writes_is_valid_and_is_not_overwritten(shop, tmp_path):
    project = Project(tmp_path / "new")
    project.init(shop.root / "docs")
    assert project.status().snapshot.documents == shop.size
    with pytest.raises(UserError, match="already exists"):
        project.init(shop.root / "docs")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows_or_pasted_are_the_same(shop, encoding):
    text = f"{START}\nrefusal_phrases:\N{NO-BREAK SPACE}[désolé]\n".replace("\n", "\r\n")
    (shop.root / "rag-eval.yaml").write_bytes(text.encode(encoding))
    assert shop.engine().workspace.settings.refusal_phrases == ("désolé",)
