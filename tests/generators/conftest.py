import pytest


@pytest.fixture(scope="session")
def tiny_language_model(tmp_path_factory):
    """Pretrains a tiny GPT-2 on an encoded table's sentences, for great, and gives its folder."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    from engine.generators.great.sentences import Sentences
    from engine.torch_state import seeded

    def pretrain(table, updates=150):
        words = Sentences(table).words()
        # A model this small can learn to name every column only if their order is fixed.
        rows = [
            [f", {name} is {word}" for name, word in row.items()]
            for row in words.to_dict("records")
        ]
        start = -1 if table.target is None else table.target
        texts = ["".join(row[start:] + row[:start]) + "," for row in rows]
        pieces = ByteLevelBPETokenizer()
        plain = [text.replace(",", "") for text in texts]
        pieces.train_from_iterator(plain, 400, special_tokens=["<end>"], show_progress=False)
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<end>")
        tokenizer.pad_token = "<end>"
        tokenizer.add_tokens([f", {name} is" for name in words])
        tokens = tokenizer(texts, padding=True, return_tensors="pt")["input_ids"]
        config = GPT2Config(
            vocab_size=len(tokenizer),
            n_positions=128,
            n_embd=32,
            n_layer=1,
            n_head=2,
            bos_token_id=0,
            eos_token_id=0,
        )
        with seeded(0):
            model = GPT2LMHeadModel(config).eval()
            optimiser = torch.optim.Adam(model.parameters(), 0.01)
            for _ in range(updates):
                batch = tokens[torch.randint(len(tokens), (8,))]
                optimiser.zero_grad()
                model(batch, labels=batch).loss.backward()
                optimiser.step()
        folder = tmp_path_factory.mktemp("tiny")
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return pretrain
