import torch

from chartline.inference.bundle import load_bundle
from chartline.training.export import restore
from chartline.training.pieces import with_whole_words


def test_the_costliest_word_gets_one_piece_that_starts_near_its_old_ones():
    model = restore(load_bundle())
    text = "The patient has a zorblaxitis and a quimbotomy, and the zorblaxitis is worse. " * 4
    (before,), other = (model.splitter.split(word).pieces for word in ("zorblaxitis", "quimbotomy"))
    old = model.network.encoder.transformer.get_input_embeddings().weight.detach().clone()

    grown = with_whole_words(model, [text], 1)

    table = grown.network.encoder.transformer.get_input_embeddings().weight
    assert len(before) > 1
    assert grown.splitter.split("zorblaxitis").pieces == [(len(old),)]
    assert grown.splitter.split("quimbotomy").pieces == other
    assert len(table) == grown.encoder["config"]["vocab_size"] == len(old) + 1
    assert torch.cosine_similarity(table[-1], old[list(before)].mean(dim=0), dim=0) > 0.999
