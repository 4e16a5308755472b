"""The fast path against transformers itself, on small models with random weights."""

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.entailment import support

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


@pytest.mark.parametrize(("quantise", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_packed_deberta_gives_the_logits_of_transformers(quantise, tolerance):
    from rag_eval_pipeline.models import deberta, int8

    if quantise and not int8.is_available():
        pytest.skip("needs an x86 CPU")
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
    texts = [torch.randint(1, 100, (length,)).tolist() for length in (3, 40, 512)]
    with torch.inference_mode():
        expected = torch.cat([model(torch.tensor([text])).logits for text in texts])
    assert deberta.fits(config)
    found = deberta.PackedDeberta(model, 512, quantise=quantise)(texts)
    assert (found - expected).abs().max() < tolerance < expected.abs().max() / 3


def save_bert(folder, labels):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b"]
    tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)})
    config = transformers.BertConfig(**SMALL, id2label=dict(enumerate(labels)))
    model = transformers.BertForSequenceClassification(config).eval()
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return tokenizer, model


def test_another_kind_of_model_is_padded_and_read_by_its_own_label(tmp_path):
    tokenizer, model = save_bert(tmp_path, ["contradiction", "neutral", "ENTAILMENT"])
    pairs = [("a b " * 30, "b"), ("a", "a b")]
    with torch.inference_mode():
        logits = [model(**tokenizer(*pair, return_tensors="pt")).logits[0] for pair in pairs]
    expected = [float(row[2] - row[:2].logsumexp(0)) for row in logits]
    assert support(str(tmp_path), pairs, quantise=True) == pytest.approx(expected, abs=1e-4)


def test_a_classifier_of_something_else_is_refused(tmp_path):
    save_bert(tmp_path, ["negative", "positive"])
    with pytest.raises(UserError, match="not an entailment model"):
        support(str(tmp_path), [("a", "b")], quantise=True)
