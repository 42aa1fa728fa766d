import base64
import json
import random
import string

import pytest

from bot.diffs.read import read_diff
from bot.diffs.secrets import has_secret, redact, redactions

RNG = random.Random(7)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RNG.choices(alphabet, k=length - 1)) + "7"


TOKENS = [
    ("aws-access-key", "AK" + "IA" + noise(16, string.ascii_uppercase)),
    ("github-token", "gh" + "p_" + noise(36)),
    ("github-token", "github" + "_pat_" + noise(82)),
    ("gitlab-token", "gl" + "pat-" + noise(20)),
    ("slack-token", "xo" + "xb-123456789012-123456789012-" + noise(24)),
    ("slack-token", "xa" + "pp-1-A012-345-" + noise(64)),
    ("slack-webhook", "https://hooks." + "slack.com/services/T0123/B0123/" + noise(24)),
    ("groq-key", "gs" + "k_" + noise(52)),
    ("openai-key", "sk" + "-proj-" + noise(80)),
    ("anthropic-key", "sk" + "-ant-api03-" + noise(90)),
    ("stripe-key", "sk" + "_live_" + noise(24)),
    ("google-key", "AI" + "za" + noise(35)),
    ("npm-token", "np" + "m_" + noise(36)),
    ("pypi-token", "py" + "pi-AgEIcHlwaS5vcmc" + noise(60)),
    ("sendgrid-key", "S" + f"G.{noise(22)}.{noise(43)}"),
    ("twilio-key", "S" + "K" + noise(32, "0123456789abcdef")),
    ("jwt", "ey" + f"J{noise(20)}.{noise(40)}.{noise(43)}"),
    ("azure-key", "AccountName=pay;Account" + f"Key={noise(86)}=="),
    ("authorization", "Authorization: Bearer " + noise(30)),
    ("authorization", "Authorization: Basic " + noise(22) + "=="),
]
KEY_BODY = base64.encodebytes(RNG.randbytes(400)).decode().replace("\n", "")
KEY_LINES = [KEY_BODY[at : at + 64] for at in range(0, len(KEY_BODY), 64)]
KEY = ["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE" + " KEY-----"]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize(
    "place", ["-{}", "+x = '{}'", "It is {}, sorry.", '{{"log": "a\\n{}"}}', 'token="{}"']
)
def test_a_known_token_is_redacted_wherever_it_stands(kind, token, place):
    redacted = redact(place.format(token))

    assert token[-14:-2] not in redacted
    assert redactions(redacted) == [kind]
    assert redacted[0] == place[0]
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "line",
    [
        'password = "{}"',
        "DB_PASSWORD={}",
        "export API_KEY={}",
        "  client_secret: {}",
        "  - POSTGRES_PASSWORD={}",
        '{{"apiKey": "{}"}}',
        '"{{\\"password\\": \\"{}\\"}}"',
        'config["SECRET_KEY"] = "{}"',
        'const authToken: string = "{}";',
        'connect(user="a", passwd="{}")',
        'dbPass := "{}"',
        "aws_secret_access_key = {}",
        'os.getenv("API_TOKEN", "{}")',
        "<password>{}</password>",
        "- name: DB_PASSWORD\n+  value: {}",
        "mysql --password {} -u root",
        "Server=db;Password={};Pooling=true",
        "GET /v1?access_token={}&a=1 200",
        "the staging password is {}",
        "postgres://pay:{}@db.invalid/pay",
    ],
)
@pytest.mark.parametrize(
    "value", [noise(24), noise(12) + "/+" + noise(26)[:-1].replace("/", "") + "9", "tr0ub4dor3"]
)
def test_a_value_is_redacted_when_its_name_gives_it_away(line, value):
    value = value.replace("/", "%2F") if "://" in line else value
    redacted = redact(line.format(value))

    assert redacted == line.format(f"[REDACTED:{redactions(redacted)[0]}]")
    assert not has_secret(redacted)


@pytest.mark.parametrize("value", ["hunter2", "P@ss!w0rd", "swordfish", "correct horse battery staple"])
def test_a_password_that_a_person_chose_is_redacted(value):
    assert redact(f'password = "{value}"') == 'password = "[REDACTED:password]"'


@pytest.mark.parametrize(
    "line",
    [
        'password = os.environ["DB_PASSWORD"]',
        "password = settings.db_password2",
        "connect(password=password, token=token2)",
        "password = hashed_password",
        "token = base64.b64encode(raw)",
        "    password: SecretStr",
        "  password: string",
        'if password == "":',
        'PASSWORD_FIELD = "new_password"',
        'password = "new_password"',
        '"password": "Enter your password"',
        'input("Password: ") + other("name")',
        'token_type = "Bearer"',
        'api_key = "your-api-key-here"',
        'api_key = "<API key>"',
        "API_KEY=changeme",
        "DB_PASSWORD=${DB_PASSWORD}",
        "DB_PASSWORD=$DB_PASSWORD",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'f"postgres://{user}:{password}@{host}"',
        "postgres://user:password@localhost/db",
        "https://example.invalid:8443/a@b",
        'headers = {"Authorization": f"Bearer {token}"}',
        "Basic authentication/authorization is off",
        'cache_key = "a1b2c3d4e5f6a7b8c9"',
        'password = "$2b$12$' + noise(53) + '"',
        'sha256 = "' + noise(64, "0123456789abcdef") + '"',
        "\n".join(noise(64, "0123456789abcdef") for _ in range(5)),
        "gh" + "p_" + "x" * 36,
        "task-" + noise(40),
        f'if text.startswith("{KEY[0]}"):\n    return',
        "\n".join(line.replace("RSA PRIVATE KEY", "CERTIFICATE") for line in KEY),
    ],
)
def test_placeholders_look_ups_hashes_and_ordinary_code_pass(line):
    assert redact(line) == line


@pytest.mark.parametrize("shown", [slice(None), slice(3), slice(-3, None), slice(2, 6)], ids=str)
@pytest.mark.parametrize("line", ["+{}", "-{}", " {}", "+    {}", '+  "{}\\n" +'])
def test_any_part_of_a_private_key_is_redacted_line_for_line(shown, line):
    lines = [line.format(text) for text in KEY[shown]]
    assert redact("\n".join([" before()", *lines, " after()"])).split("\n") == [
        " before()",
        *[line.format("[REDACTED:private-key]")] * len(lines),
        " after()",
    ]


def test_a_private_key_inside_json_is_redacted_and_the_json_still_parses():
    redacted = redact(json.dumps({"private_key": "\n".join(KEY), "id": 1}))
    assert json.loads(redacted) == {"private_key": "[REDACTED:private-key]", "id": 1}


def test_a_diff_is_redacted_on_every_kind_of_line_and_keeps_its_numbers():
    token = TOKENS[1][1]
    text = (
        f"--- a/uv.lock\n+++ b/uv.lock\n@@ -5,2 +5,3 @@ {token}\n {token}\n-{token}\n+{token}\n+last\n"
        f"--- a/id\n+++ b/id\n@@ -3,2 +3,2 @@ {KEY[1]}\n {KEY[2]}\n-{KEY[3]}\n+{KEY[4]}\n"
    )
    diff = read_diff(text)

    assert not any(secret in repr(diff) for secret in (token, *KEY))
    assert [line.number for file in diff.files for line in file.added()] == [6, 7, 4]
    assert read_diff(redact(text)) == diff
