import ast
import base64
import json
import random
import re
import string

import pytest

from bot.diffs.read import read_diff
from bot.redact import has_secret, redact, redactions
from bot.redact.markers import MARKER, PRECAUTION, markers_in

RNG = random.Random(7)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RNG.choices(alphabet, k=length - 1)) + "7"


TOKENS = [
    ("aws-access-key", "AK" + "IA" + noise(16, string.ascii_uppercase)),
    ("github-token", "gh" + "p_" + noise(36)),
    ("github-token", "github" + "_pat_" + noise(82)),
    ("github-token", "gh" + f"s_123456_eyJ{noise(20)}.{noise(60)}.{noise(40)}-_{noise(40)}"),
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

    assert MARKER.sub("@", redacted) == line.format("@")
    assert [marker.known for marker in markers_in(redacted)] == [False]
    assert not has_secret(redacted)


@pytest.mark.parametrize(
    "value", ["hunter2", "P@ss!w0rd", "x$k2(9)a#b%(q!${z0", "swordfish", "correct horse battery staple"]
)
def test_a_password_that_a_person_chose_is_redacted(value):
    assert re.fullmatch(r'password = "\[REDACTED:password-\w+\]"', redact(f'password = "{value}"'))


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


@pytest.mark.parametrize("shown", [slice(None), slice(3), slice(-3, None)], ids=str)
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


def as_diff(path, text, mark="+"):
    lines = text.split("\n")
    old, new = len(lines) * (mark != "+") + 1, len(lines) * (mark != "-") + 1
    body = "".join(f"{mark}{line}\n" for line in lines)
    return (
        f"--- a/{path}\n+++ b/{path}\n@@ -1,{old} +1,{new} @@\n{body}{'-' if mark == '-' else '+'}\n"
        + ({"+": "-\n", " ": "-\n", "-": "+\n"}[mark])
    )


def read(path, text, mark="+"):
    """The lines of a file as a review sees them."""
    [file] = read_diff(as_diff(path, text, mark), pasted=False).files
    return "\n".join(line.text for line in file.lines()).rstrip("\n")


# § stands for the value.
PASSWORD_PLACES = [
    ("a.ts", 'const apiSecret =\n  "§";'),
    ("a.ts", 'const c = {\n  clientSecret:\n    "§",\n};'),
    ("a.ts", 'const pw = process.env.DB_PASSWORD || "§";'),
    ("a.ts", "private readonly password?: string | null = `§`;"),
    ("a.py", 'PASSWORD = (\n    "§"\n)'),
    ("a.py", 'PASSWORD = \\\n    "§"'),
    ("a.py", 'PASSWORD = """§"""'),
    ("a.py", 'PASSWORD = """\n§\n"""'),
    ("a.py", 'PASSWORD_REPLICA = "§"'),
    ("a.py", 'def connect(password: str = "§"):'),
    ("a.py", 'os.environ.get(\n    "DB_PASSWORD",\n    "§",\n)'),
    ("a.py", 'requests.get(url, auth=("deploy", "§"))'),
    ("a.py", 'smtp.login("bot@shop.invalid", "§")'),
    ("a.py", 'connect("host=db user=pay password=§ dbname=pay")'),
    ("a.py", 'run(["mysql", "--password", "§"])'),
    ("A.java", 'source.setPassword("§");'),
    ("A.java", 'builder.user("a").password(\n    "§").build();'),
    ("A.java", 'props.put("mail.password", "§");'),
    ("A.java", 'DriverManager.getConnection(url, "pay", "§");'),
    ("A.java", '@Value("${db.password:§}")'),
    ("A.cs", 'var link = "Server=db;User ID=a;Pwd=§;";'),
    ("A.cs", 'var link = "Password=§;Server=db";'),
    ("A.cs", 'new NetworkCredential("a", "§");'),
    ("A.cs", 'public string Password { get; set; } = "§";'),
    ("a.go", 'var dbPassword string = "§"'),
    ("a.go", 'req.SetBasicAuth("a", "§")'),
    ("a.go", 'sql.Open("mysql", "pay:§@tcp(db:3306)/pay")'),
    ("a.rs", 'const DB_PASSWORD: &\'static str = "§";'),
    ("a.rs", 'let password = String::from("§");'),
    ("a.c", '#define WIFI_PASSWORD "§"'),
    ("a.c", 'char password[] = "§";'),
    ("a.php", "define('DB_PASSWORD', '§');"),
    ("a.php", "'password' => '§',"),
    ("a.rb", "config.password ||= '§'"),
    ("a.r", 'db_password <- "§"'),
    ("build.gradle", '    storePassword "§"'),
    ("a.sql", "CREATE ROLE pay WITH LOGIN PASSWORD '§';"),
    ("a.sql", "alter user pay with password '§';"),
    ("a.sql", "CREATE USER pay IDENTIFIED BY '§';"),
    ("a.tf", 'variable "db_password" {\n  type    = string\n  default = "§"\n}'),
    ("a.tf", 'set {\n  name  = "auth.password"\n  value = "§"\n}'),
    ("a.ps1", 'ConvertTo-SecureString "§" -AsPlainText'),
    ("a.xml", "<password>§</password>"),
    ("a.xml", '<wsse:Password Type="text">\n  §\n</wsse:Password>'),
    ("a.xml", "<password><![CDATA[§]]></password>"),
    ("a.xml", '<Resource user="a" password="§"/>'),
    ("a.xml", '<property name="password">\n  <value>§</value>\n</property>'),
    ("a.xml", "<name>fs.password</name>\n<value>§</value>"),
    ("Web.config", '<add key="ApiKey" value="§"/>'),
    ("Web.config", '<add value="§" key="ApiKey"/>'),
    ("Web.config", '<add\n  value="§"\n  key="SmtpPassword" />'),
    ("Web.config", '<add key="A" value="b"/>\n<add key="DbPassword"\n     value="§" />'),
    ("a.plist", "<key>APIKey</key>\n<string>§</string>"),
    ("a.json", '{"name": "DB_PASSWORD", "value": "§"}'),
    ("a.json", '{\n  "value": "§",\n  "name": "DB_PASSWORD"\n}'),
    ("a.yml", "db:\n  password: §\n  host: db"),
    ("a.yml", "password: § # old"),
    ("a.yml", "db:\n  password: |\n    §\n  host: database"),
    ("a.yml", "- password: >-\n    §\n  host: database"),
    ("a.yml", "password:\n  §\nhost: database"),
    ("a.yml", "db: {user: a, password: §}"),
    ("a.yml", "- name: DB_PASSWORD\n  value: §"),
    ("a.yml", "- value: §\n  name: DB_PASSWORD"),
    ("a.yml", "- name: DB_PASSWORD\n  value: |\n    §"),
    ("a.yml", "kind: Secret\nstringData:\n  smtp: §\ntype: Opaque"),
    ("a.yml", "data:\n  smtp: §\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  build: 9f86d081884c7d65"),
    ("a.yml", "stringData:\n  a.conf: |\n    host=db\n    password=§"),
    ("a.yml", "kind: Secret\ndata: {smtp: §}"),
    ("mail-secret.yaml", "data:\n  smtp: §"),
    ("a.json", '{\n  "kind": "Secret",\n  "data": {\n    "smtp": "§"\n  }\n}'),
    ("a.properties", "spring.datasource.password=§"),
    ("a.ini", "password = §"),
    ("redis.conf", "requirepass §"),
    (".netrc", "machine a.invalid login deploy password §"),
    (".npmrc", "//registry.invalid/:_authToken=§"),
    (".env", "REDIS_URL=redis://:§@cache:6379"),
    ("Dockerfile", "ENV DB_PASSWORD §"),
    ("a.sh", "PGPASSWORD=§ psql -h db"),
    ("a.sh", 'echo "${DB_PASSWORD:-§}"'),
    ("a.sh", "curl -u deploy:§ -T a.tgz $URL"),
    ("a.sh", "curl -sS \\\n  --user 'deploy:§' \\\n  $URL"),
    ("a.sh", "mysql -u root -p§ pay"),
    ("a.sh", "docker login -u a -p § registry.invalid"),
    ("a.sh", "sshpass -p '§' ssh a"),
    ("a.sh", "deploy --api-key § --force"),
    ("a.sh", "java -Ddb.password=§ -jar a.jar"),
    ("a.py", 'PASSWORD = (  # live\n    "§"\n)'),
    ("a.js", 'const apiKey =\n  // live\n  "§"'),
    ("a.js", 'const apiKey\n  = "§"'),
    ("a.vb", 'Dim password As String = "§"'),
    ("a.xml", '<meta-data android:name="geo.API_KEY"\n  android:value="§" />'),
    ("a.xml", '<meta-data android:value="§" android:name="geo.API_KEY" />'),
    ("a.yml", "args:\n  - --password\n  - §"),
    ("a.json", '"password": {"value": "§"}'),
    ("a.sh", "echo § | docker login -u a --password-stdin"),
    ("a.sh", "kubectl create secret generic mail --from-literal=smtp=§"),
    ("a.sh", "keytool -storepass § -list"),
    ("a.sh", "echo 'deploy:§' | sudo chpasswd"),
    ("a.sh", "htpasswd -cb users admin §"),
    ("a.sh", "htpasswd -nbB admin § > users"),
    ("deploy/.pgpass", "db.internal:5432:*:deploy:§"),
]


@pytest.mark.parametrize(("path", "place"), PASSWORD_PLACES)
def test_a_password_is_found_in_every_way_of_writing_one(path, place):
    for value in ("Vk3tq9Lm2xPw8Zr4", "otterlanternquill", "otter-lantern-quill"):
        text = place.replace("§", value)
        whole_file, pasted = redact(text, path=path), redact(as_diff(path, text))
        for redacted in (whole_file, *(read(path, text, mark) for mark in "+- ")):
            assert MARKER.sub("§", redacted) == place
            assert [marker.known for marker in markers_in(redacted)] == [False]
        assert redact(whole_file, path=path) == whole_file
        assert read_diff(pasted) == read_diff(as_diff(path, text))


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("a.py", 'API_KEY_MAPS = "§"'),
        ("a.py", 'STRIPE_KEY = "§"'),
        ("a.py", 'if token == "§":'),
        ("a.py", 'API_KEYS = ["§"]'),
        ("a.py", "# the old token was §"),
        ("nginx.conf", "proxy_set_header X-Api-Key §;"),
        ("a.clj", '{:password "§"}'),
        ("a.go", 'signingKey := []byte("§")'),
        ("a.go", 'req.Header.Set("X-Api-Key", "§")'),
        ("a.json", '{"auths": {"r.invalid": {"auth": "§"}}}'),
        ("a.yml", "tokens:\n  - §"),
        ("a.sh", 'curl -H "X-Api-Key: §" $URL'),
        ("a.sh", "git clone https://§@git.invalid/a.git"),
        ("a.sh", "curl -u §: $URL"),
        ("tests/test_a.py", 'api_key = "§"'),
        ("locales/de.json", '"apiKey": "§"'),
    ],
)
def test_a_random_value_is_found_under_a_weaker_name(path, place):
    for value in (noise(32), noise(40, "0123456789abcdef"), "QwHxZpLmKrTvBnYsDfGjAcXe"):
        redacted = read(path, place.replace("§", value))
        assert MARKER.sub("§", redacted) == place
        assert redactions(redacted)


@pytest.mark.parametrize(
    "lines",
    [
        ' apiSecret =\n-  "§";\n+  "§";',
        " - name: DB_PASSWORD\n-  value: §\n+  value: §",
        " password: |\n-  §\n+  §",
        '+PASSWORD = (\n+    "§"\n+    "§"\n+)',
        ' db.setPassword(\n-    "§");\n+    "§");',
        " <password>\n-  §\n+  §\n </password>",
        "@@ -7,2 +7,2 @@ stringData:\n   a: §\n+  b: §",
        '+API_KEYS = [\n+    "§",\n+    "§",\n+]',
    ],
)
def test_both_the_old_and_the_new_value_of_a_wrapped_line_are_redacted(lines):
    assert MARKER.sub("§", redact(lines.replace("§", noise(24)))) == lines


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("locales/hi/login.json", '"password": "कूटशब्द"'),
        ("locales/nl.yml", "password: wachtwoord"),
        ("messages_de.properties", "login.password=Kennwort"),
        ("labels.ts", '{ password: "Kennwort", accessToken: "Zugriffsberechtigung" }'),
        ("values.yaml", 'existingSecret: "orders-db"\nsecretName: orders-tls\nauth-secret: basic-auth-v2'),
        ("values.yaml", "tls:\n  secret: k8s-orders-tls\nimagePullSecrets:\n  - name: regcred"),
        ("a.tf", 'source = "arn:aws:secretsmanager:eu-west-1:210987654321:secret:orders-Xk29Lm"'),
        ("a.ts", 'rewardToken: "0x00112233445566778899aAbBcCdDeEfF00112233"'),
        ("a.ts", 'apiKey: "pk_live_Vk3tq9Lm2xPw8Zr4Vk3tq9Lm"'),
        ("a.py", 'public_key = "Vk3tq9Lm2xPw8Zr4Vk3tq9Lm"\ncache_key = "9f86d081884c7d659a2feaa0"'),
        ("a.py", 'api_key = "dummy-9f86d081884c7d65"'),
        ("tests/test_login.py", 'login(password="hunter2")'),
    ],
)
def test_translations_names_addresses_and_made_up_values_are_not_reported(path, text):
    assert redactions(read(path, text)) == []


def test_a_doubtful_value_is_hidden_though_it_is_not_reported():
    assert read("tests/a.py", 'password = "hunter2"') == f'password = "{PRECAUTION}"'


@pytest.mark.parametrize(
    "place",
    [
        'connect("db", "admin", "§")',
        "jwt.sign(claims, '§', options)",
        'Fernet(\n    b"§"\n)',
        'headers = {"Cookie": "sid=§"}',
    ],
)
def test_random_text_with_no_name_is_hidden_but_a_name_or_a_digest_is_not(place):
    assert read("a.py", place.replace("§", "Vk3tq9Lm2xPw8Zr4")) == place.replace("§", PRECAUTION)
    for plain in (
        "Base64UrlEncoderV2",
        "9f86d081884c7d659a2feaa0",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "Qwen/Qwen3-8B",
    ):
        assert read("a.py", place.replace("§", plain)) == place.replace("§", plain)


CODE = """
password = get_password()
token2: Optional[Token2] = tokens2[0]
secret = sha256sum
PASSWORD_MIN_LENGTH = "twelve"
url = "/login?token=" + token + "&next=" + page
fields = ("password", "username")
label = translate("password", "login.form")
def check(password: SecretStr, api_key: str2 = None, *, token=DEFAULT_TOKEN2) -> Token:
    if password:
        "Checked before use."
    password = getpass("Password: ")
    password = request.form["password"]
    api_key = os.getenv("OPENAI_API_KEY")
    run(f"mysql --password={password} -p{password}")
    return {"token": token, "auth": auth2, "password": "new_password"}
"""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", CODE.strip()),
        (
            "a.ts",
            'interface A {\n  password: string;\n  token: Uint8Array\n}\nf(u, { credentials: "include" })',
        ),
        ("a.sh", 'curl -u "deploy:$UPLOAD_PASS" $URL\ndocker run -u 1000:1000 -p 8080:8080 a\nmysql -p pay'),
        ("a.sh", "docker login --password-stdin registry.invalid\nexport TOKEN=$(cat token.txt)"),
        (
            "a.yml",
            "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
        ),
        ("a.yml", "  - name: DB_PASSWORD\n  - value: production\n    name: STAGE"),
        ("a.yml", "password:\n  type: string\n  description: Chosen at sign-up"),
        ("a.yml", "kind: Secret\ndata:\n  smtp: {{ .Values.smtp | b64enc }}"),
        ("a.xml", '<add key="Mode" value="production"/><add key="ApiKey" value=""/>'),
        ("a.html", '<label for="password">Kennwort</label><input type="password" name="password">'),
        ("a.js", "const token = document.querySelector('meta[name=token]')"),
        ("package.json", '"jsonwebtoken": "^9.0.2",\n"next-auth": "5.0.0-beta.25"'),
    ],
)
def test_code_that_only_handles_credentials_is_left_as_it_is(path, text):
    assert read(path, text) == redact(text, path=path) == text


def test_configuration_inside_a_long_string_is_redacted():
    text = 'ENV = """\nDB_PASSWORD=§\napi_key: §\n"""\nsecret = 0x9e3779b97f4a7c15'
    assert MARKER.sub("§", read("a.py", text.replace("§", "Vk3tq9Lm2xPw8Zr4"))) == text


def test_redacted_source_still_parses():
    places = [place for path, place in PASSWORD_PLACES if path == "a.py" and not place.endswith(":")]
    redacted = redact("\n".join(places).replace("§", r"Vk3\"tq9Lm2xPw8"), path="a.py")
    assert len(ast.parse(redacted).body) == len(places)


@pytest.mark.parametrize(
    "rule",
    [
        "password: must be 12 characters or more",
        "Password: minimum 12 characters, hashed with argon2id",
        "password: mandatory",
        "never log the token",
        "Always pass `timeout=30` and pass `event_stream_handler=` to a client",
        "Call `cancel()` on the token `source.cancel()` returns",
        "The token is base64-encoded and the password is sha256 hashed.",
        "Tokens: 15min lifetime. Secrets: HashiCorp Vault only.",
        "Auth: OAuth2/OIDC only",
        "API keys: rotate every 90days",
        "Never pass --password directly; use --password-file instead",
        "Use Bearer authentication, not Basic auth",
        "Set DB_PASSWORD=${DB_PASSWORD} or `password=settings.db_password`",
        'Name the field "password", "passphrase" or "secret"',
        'Never write password = "..." in code',
        "Secrets:\n- rotate monthly\npassword: encrypted\ntoken: short-lived",
        "Store the secret in AWS-KMS2 and the password in 1Password",
        "The password is 1Password's job",
    ],
)
def test_an_ordinary_rule_about_credentials_is_kept_word_for_word(rule):
    assert redact(rule) == rule
    assert not has_secret(rule)


@pytest.mark.parametrize(
    "text",
    [
        "the password for staging is tr0ub4dor3, by the way",
        "password: hunter2",
        "use DB_PASSWORD=otterlantern locally",
        "```\ndb:\n  password: otterlantern\n```",
        "&lt;password&gt;otterlantern&lt;/password&gt;",
    ],
)
def test_a_credential_in_chat_is_noticed_before_and_after_redaction(text):
    assert has_secret(text)
    assert redactions(redact(text))


@pytest.mark.parametrize("name", ["{}.diff", "fix_{}_v2.patch", "fix-{}.diff", "a.{}.txt"])
def test_a_token_in_a_file_name_is_redacted_and_the_extension_stays(name):
    for kind, token in TOKENS:
        if not re.search("[ /=]", token):
            redacted = redact(name.format(token))
            assert redactions(redacted) == [kind]
            assert token[-14:-2] not in redacted
            assert redacted.endswith(name[name.rindex(".") :])


def test_base64_lines_with_no_armour_are_hidden_but_only_a_guess():
    redacted = redact("\n".join(KEY[2:6]))
    assert MARKER.sub("", redacted) == "\n" * 3
    assert not any(marker.known for marker in markers_in(redacted))


def test_a_changed_line_cannot_pose_as_the_header_of_a_test_file():
    assert redactions(read("a.py", '++ b/tests/a.py\npassword = "hunter2"')) == ["password"]
