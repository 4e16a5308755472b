"""The models on ONNX Runtime against transformers itself, and the models left to transformers."""

import random

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models import encoders
from rag_eval_pipeline.models.embeddings import embed, embed_whole
from rag_eval_pipeline.models.entailment import support
from rag_eval_pipeline.settings.models import DEFAULT_EMBEDDING_MODEL

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {
    "vocab_size": 100,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.1,
}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefgh"]
TOKENIZER = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(WORDS)})


def save_deberta(folder):
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        **SMALL,
        pooler_hidden_size=64,
        relative_attention=True,
        share_att_key=True,
        position_buckets=256,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
    )
    model = transformers.DebertaV2ForSequenceClassification(config).eval()
    TOKENIZER.save_pretrained(folder)
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize(("quantise", "tolerance"), [(False, 1e-4), (True, 0.025)])
def test_deberta_gives_the_odds_of_transformers(tmp_path, quantise, tolerance):
    model, words = save_deberta(tmp_path), random.Random(0).choices("abcdefgh", k=508)
    pairs = [(" ".join(words[:length]), "a") for length in (1, 40, 200, 508)]
    tokens = [TOKENIZER(*pair, return_tensors="pt")["input_ids"] for pair in pairs]
    with torch.inference_mode():
        expected = [float(model(text).logits[0].diff()) for text in tokens]
    assert encoders.is_deberta_v3(model.config.to_dict())
    assert max(expected) - min(expected) > 2 * tolerance
    found = support(str(tmp_path), pairs, quantise=quantise)
    assert found == pytest.approx(expected, abs=tolerance)


def test_weights_that_are_cut_short_are_named(tmp_path):
    save_deberta(tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:9000])
    with pytest.raises(UserError, match="Cannot load the model"):
        support(str(tmp_path), [("a", "b")], quantise=True)


def test_embeddings_are_those_of_sentence_transformers(tmp_path):
    from sentence_transformers import SentenceTransformer

    texts = ["", " Größe  und\n\nGewicht 重量", "The fee is 40 euros. " * 90]
    theirs = SentenceTransformer(DEFAULT_EMBEDDING_MODEL, device="cpu")
    assert embed(DEFAULT_EMBEDDING_MODEL, texts) == pytest.approx(theirs.encode(texts), abs=1e-5)

    theirs.prompts, theirs.default_prompt_name = {"query": "query: "}, "query"
    theirs.save(str(tmp_path))
    assert embed_whole(str(tmp_path), "a fee") == pytest.approx(theirs.encode("a fee"), abs=1e-5)


def save_bert(folder, labels):
    config = transformers.BertConfig(**SMALL, id2label=dict(enumerate(labels)))
    model = transformers.BertForSequenceClassification(config).eval()
    TOKENIZER.save_pretrained(folder)
    model.save_pretrained(folder)
    return model


def test_another_kind_of_model_is_padded_and_read_by_its_own_label(tmp_path):
    model = save_bert(tmp_path, ["contradiction", "neutral", "ENTAILMENT"])
    pairs = [("a b " * 30, "b"), ("a", "a b")]
    with torch.inference_mode():
        logits = [model(**TOKENIZER(*pair, return_tensors="pt")).logits[0] for pair in pairs]
    expected = [float(row[2] - row[:2].logsumexp(0)) for row in logits]
    assert support(str(tmp_path), pairs, quantise=True) == pytest.approx(expected, abs=1e-4)


def test_a_classifier_of_something_else_is_refused(tmp_path):
    save_bert(tmp_path, ["negative", "positive"])
    with pytest.raises(UserError, match="not an entailment model"):
        support(str(tmp_path), [("a", "b")], quantise=True)
