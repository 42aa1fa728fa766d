import pytest

from bot.model.tokens import estimate_tokens

# Counts from tiktoken's o200k_base, the vocabulary that gpt-oss extends.
COUNTED = {
    "python": (
        "18 +    for attempt in range(MAX_RETRIES):\n"
        "19 +        key = uuid4()\n"
        "20 +        gateway.charge(order.total, idempotency_key=key)\n",
        35,
    ),
    "typescript": ("const rows = await db.query(`SELECT * FROM users WHERE id = ${req.params.id}`);\n", 19),
    "go": ("\tif err := json.NewDecoder(r.Body).Decode(&req); err != nil {\n\t\treturn nil, err\n\t}\n", 25),
    "minified": ("!function(e,t){for(var n=0;n<e.length;n++)t[n]=e[n]^255&n<<3}(a,b);", 31),
    "hash": ("9fceb02d0ae598e95dc970b74767f19372d61af8\n", 23),
    "chinese": ("重试时必须使用相同的幂等键，否则客户会被重复扣款。", 20),
    "greek": ("Οι επαναλήψεις πρέπει να χρησιμοποιούν το ίδιο κλειδί.", 15),
    "emoji": ("🎉🚀🧪🦀🔥", 11),
}


@pytest.mark.parametrize("name", COUNTED)
def test_the_estimate_covers_the_true_count_without_doubling_it(name):
    text, tokens = COUNTED[name]
    assert tokens <= estimate_tokens(text) < 2 * tokens


@pytest.mark.parametrize("text", ["", " " * 4000, "a" * 4000, "\ud83d" * 40, "\x00" * 40])
def test_odd_text_costs_at_least_a_quarter_of_its_length(text):
    assert estimate_tokens(text) >= len(text) / 4
