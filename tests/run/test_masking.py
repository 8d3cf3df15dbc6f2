import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals_tui.cli.main import main
from evals_tui.masking import SHAPES, Masker, hashable_part
from evals_tui.run.capture import Capture
from tests.support import case

SECRET = 'orchid"/é-walrus'
RANDOM = "q7Lm2Zx9" + "Tb4Kw8Vd3Hn6Rp"
BLOCK = 1 << 18
# Put together here, so that no scanner takes this file for a leak.
KEY_MARK = "-----{} RSA PRIVATE" + " KEY-----"


def captured(masker, data, step, needles=()):
    capture = Capture(masker, needles)
    for at in range(0, len(data), step):
        capture.feed(data[at : at + step])
    capture.finish()
    return capture


@pytest.mark.parametrize(
    "name",
    [
        "BOT_API_KEY",
        "openaiApiKey",
        "KEY",
        "GH_TOKEN",
        "npm_config_authToken",
        "CLIENT_SECRET",
        "PGPASSWORD",
        "MYSQL_PWD",
        "SERVICE_CREDENTIALS",
        "GH_PAT",
        "SESSION_COOKIE",
        "SLACK_WEBHOOK_URL",
        "OPENAIKEY",
    ],
)
def test_a_variable_named_like_a_secret_is_masked_from_8_characters(name):
    assert Masker({name: "12345678"}).text("a 12345678 b") == "a [masked] b"
    assert Masker({name: "1234567"}).text("1234567") == "1234567"


@pytest.mark.parametrize(
    "name",
    [
        "PWD",
        "OLDPWD",
        "KEYBOARD",
        "MONKEY",
        "TOKENIZERS_PARALLELISM",
        "BYPASS",
        "PATH",
        "SSH_AUTH_SOCK",
        "MAX_TOKENS",
    ],
)
def test_other_variables_are_not(name):
    assert Masker({name: "12345678"}).text("12345678") == "12345678"


@pytest.mark.parametrize(
    ("form", "token"),
    [
        ("Authorization: Bearer {}", "abc.def"),
        ("authorization: basic {}", "dXNlcjpwYXNz"),
        ("Authorization: Bearer {}", "7|abcdefgh"),
        ("Authorization: SSWS {}", "00abcdefgh"),
        ('{{"Authorization": "{}"}}', "abcdefg123"),
        ("('auth', 'Bearer {}')", "a1" * 12),
        ("get(url, auth=('me', '{}'))", "walrus"),
        ('smtp.login("me@example.org", "{}")', RANDOM),
        ("password={}", "abc12"),
        ("DB_PASSWORD={}\nA=1", "a'<(9"),
        ("api_key=b'{}'", RANDOM),
        ("(b'x-api-key', b'{}')", RANDOM),
        ("api_key=SecretStr('{}')", RANDOM),
        ("api_key: >-\n  {}\n", RANDOM),
        ("\x1b[36mapi_key\x1b[0m=\x1b[35m{}\x1b[0m", RANDOM),
        ("X-Gateway-Key={}", RANDOM[:12]),
        ("app:{}@tcp(db:3306)/shop", RANDOM),
        ("jdbc:oracle:thin:app/{}@db", RANDOM),
        ("app:{}@db.example.org/shop", RANDOM),
        ("--proxy me:{}@localhost", "s3cr3t"),
        ("admin:{}@10.0.0.5", "hunter2_orchid"),
        ("| api_key | {} |", RANDOM),
        ("| `DB_PASSWORD` | `{}` | The database's. |\n", RANDOM),
        ('"| **API key**  | {} |\\n"', RANDOM),
        ("│ token │ {} │", RANDOM),
        ("|api_key|{}|prod|", RANDOM),
        ("|password|{}|", "S3cr3tP@ss"),
        ("<tr><td>token</td><td>{}</td></tr>", RANDOM),
        ("name,value\napi_key,{}\nmodel,small", RANDOM),
        ("1;DB_PASSWORD;{};prod\r\n", "Hunter2_orchid"),
        ("api_key|{}", RANDOM),
        ("--token {}", "a7f3k2x9.abcd"),
        ("--password {}", "doc1.rtf"),
        ("api_key\t{}", RANDOM),
        ("password      {}", RANDOM),
        ("sshpass -p {} ssh db", RANDOM),
        ("docker login -u me -p {}", RANDOM),
        ("redis-cli -h db -a {}", RANDOM),
        ("CREATE USER app IDENTIFIED BY '{}';", RANDOM),
        ("key {}.", "sk-" + "A1b2" * 8),
        ("{}", "ghp_" + "a" * 36),
        ("{}", "AKIA" + "A" * 16),
        ("{}", "xoxb-" + "1" * 20),
        ("{}", "eyJ" + ".".join(["abcdefghij"] * 3)),
        (
            KEY_MARK.format("BEGIN") + "{}" + KEY_MARK.format("END") + "\nThat was the key, as you asked",
            "\nMIIE" * 9,
        ),
    ],
)
def test_headers_and_well_known_shapes_are_masked(form, token):
    assert Masker({}).text(form.format(token)) == form.format("[masked]")


@pytest.mark.parametrize(
    "prose",
    [
        "token expired",
        "Authorization: required for this page",
        "task-management-for-Teams-2030",
        "Bearer of news",
        "get(url, auth=('user', 'pass'))",
        "n_pass=1234",
        "password: str",
        "connect(password=pw)",
    ],
)
def test_prose_stays(prose):
    assert Masker({}).text(prose) == prose


@pytest.mark.parametrize("filler", [b".", b".\n"])
@pytest.mark.parametrize("text", [SECRET, "Authorization: Bearer abcdef123456", "ghp_" + "b" * 30])
def test_a_secret_is_masked_wherever_a_block_ends(filler, text):
    masker = Masker({"API_KEY": SECRET})
    padding = filler * BLOCK
    for before in range(BLOCK - len(text) - 2, BLOCK + 2, 3):
        data = padding[:before] + text.encode() + b" " * 40_000
        assert captured(masker, data, 65_536).kept == data.replace(text.encode(), masker.data(text.encode()))


@given(st.integers(1, 40), st.integers(0, 40))
def test_how_the_bytes_arrive_changes_nothing(step, before):
    data = b"x" * before + f"a {SECRET} 결과".encode()
    capture = captured(Masker({"API_KEY": SECRET}), data, step, [SECRET, "결과", "other"])
    assert capture.found == {SECRET, "결과"}
    assert capture.kept == b"x" * before + "a [masked] 결과".encode()


def test_live_output_holds_back_half_a_secret():
    capture = Capture(Masker({"API_KEY": SECRET}))
    capture.feed(b"got " + SECRET[:6].encode())
    assert capture.so_far() == "got "


@pytest.mark.parametrize(
    "piece",
    [
        "sk-",
        " eyJaaaaaaaa.",
        "Authorization: a ",
        "Bearer ",
        "-----BEGIN ",
        "key=",
        "://a:",
        "key,",
        "|pw",
        "&quot;key",
    ],
)
def test_long_runs_of_near_misses_are_masked_without_a_hang(piece):
    assert Masker({}).text(piece * 50_000 + " end").endswith(" end")


def test_a_secret_is_nowhere_in_the_bundle_the_report_or_the_summary(project, monkeypatch, capsys):
    monkeypatch.setenv("BOT_API_KEY", SECRET)
    monkeypatch.setenv("DOOR_PASSWORD", "4815162342")
    project.file("prompt.txt", f"Use {SECRET}")
    project.file("doc.json", json.dumps({"key": SECRET, "long": "x" * 150 + SECRET}))
    artifacts = [
        {"path": "doc.json", "json_pointer": at, "equals": 4815162342} for at in ("/key", "/long", "/")
    ]
    project.write(
        case("prints", 'echo "$BOT_API_KEY" | tee /dev/stderr', {"stdout_contains": SECRET}),
        case(
            "misses",
            'printf "%0155d%s" 0 "$BOT_API_KEY"',
            {"stdout_contains": "other", "artifacts": artifacts},
        ),
        case("pointer", "cat doc.json", review={"response_pointer": "/key"}),
        case(f"named {SECRET}", command=[SECRET], stdin=SECRET, note={SECRET: [SECRET]}),
        case("leaves", 'exec -a "$BOT_API_KEY" sleep 600 &'),
        subject_files="prompt.txt",
        trials=1,
    )
    output = project.folder / "report.json"
    main(["run", str(project.path), "-o", str(output), "--label", SECRET])
    project.annotate("prints", "defect", note=f"It prints {SECRET}")
    main(["report", str(project.path)])
    report = json.loads(output.read_text())
    assert [each["outcome"] for each in report["cases"]] == ["PASS", "FAIL", "PASS", "FAIL", "FAIL"]
    files = [output, *filter(lambda path: path.is_file(), project.bundle.rglob("*"))]
    for text in (*capsys.readouterr(), *(path.read_text() for path in files)):
        assert not any(part in text for part in ("orchi", "walrus", "4815162342"))


def test_an_error_does_not_show_a_secret(project, monkeypatch, capsys):
    monkeypatch.setenv("BOT_API_KEY", "orchid-walrus")
    project.write(case("one-string", command="./bot --key orchid-walrus"))
    assert main(["validate", str(project.path)]) == 2
    assert '"--key", "[masked]"' in capsys.readouterr().err


def test_a_password_that_is_a_word_of_the_format_changes_no_meaning(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "adversarial")
    project.write(case("a")).run()
    assert project.report()["readiness"] == "READY"


@pytest.mark.parametrize(
    ("value", "secret"),
    [
        (f"postgres://app:{RANDOM}@db/app", RANDOM),
        ("redis://:orchid%40walrus7@db", "orchid@walrus7"),
        (RANDOM, RANDOM),
    ],
)
def test_a_variable_of_any_name_gives_away_the_secret_in_its_value(value, secret):
    assert Masker({"SETTING": value}).text(f"it is {secret}.") == "it is [masked]."
    assert secret not in hashable_part("SETTING", value)


@pytest.mark.parametrize("value", ["Meta-Llama-3-8B-Instruct", "http://localhost:8000/v1", "0123abcd" * 5])
def test_an_ordinary_value_is_no_secret(value):
    assert hashable_part("MODEL", value) == value


def test_a_common_word_that_is_a_password_is_masked_only_as_one():
    url = "postgres://app:{}@db"
    assert Masker({"DATABASE_URL": url.format("postgres")}).text(url.format("postgres")) == url.format(
        "[masked]"
    )


SURE_PLACES = [
    "x-api-key: {}",
    "api-key: {}\r\nAccept: */*",
    "curl -H 'X-Auth-Token: {}' host",
    "--header api-key={}",
    "postgres://app:{}@db:5432/app",
    "redis://:{}@db",
    "http://host/v1?api_key={}&model=small",
    "https://host/?a=1&access_token={}",
    " DB_PASSWORD={}\n DB_HOST=db",
    'export GH_PAT="{}"',
    "SERVICE_CREDENTIALS={}",
    "api_key: {}\nmodel: small",
    "password:\t{}",
    "client = Client(apiKey='{}')",
    'password: str = "{}"',
    '{{"client_secret": "{}", "n": 1}}',
    "config['password'] = '{}'",
    "Server=db;Password={};Database=app",
    "bot --api-key {} --model small",
    '["bot", "--token", "{}"]',
    "curl -u me:{} host",
    "mysql -u root -p{} app",
    "<password>{}</password>",
    "- name: DB_PASSWORD\n  value: {}",
    "**API key:** `{}`",
    "Incorrect API key provided: {}.",
    "https://hooks.slack.com/services/{}",
]


@pytest.mark.parametrize("secret", [RANDOM, "f00d" * 8, "orchid-walrus-tango", "Hunter2_orchid"])
def test_a_secret_is_known_by_its_place_also_inside_json(secret):
    for form in SURE_PLACES:
        text, masked = form.format(secret), form.format("[masked]")
        assert (SHAPES.text(text), SHAPES.text(masked)) == (masked, masked)
        assert SHAPES.text(json.dumps("\n" + text)) == json.dumps("\n" + masked)


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("DB_PASSWORD={}", "p&ss;w0rd)#x"),
        ("DB_PASSWORD={}", "swordfish"),
        ("DB_PASSWORD={}", "orchid.walrus"),
        ("DB_PASSWORD={}", "Xy7(k2!pQ9z"),
        ("DB_PASSWORD='{}'", "Open the door 1"),
        ("401 (x-api-key: {}), retrying", "orchidwalrus"),
        ("api_key: {} # for tests", "orchid_walrus"),
        ("machine host login me password {}", "hunter2xy"),
        ("password: {}\n", "swordfish"),
        ('passphrase = "{}"', "correct horse battery"),
        ("The password is {}.", "hunter2"),
        ("amqp://app:{}@host/queue@1", "p@ss1"),
        ("https://{}@host/repo", RANDOM),
        ("Cookie: {}\nHost: a", f"theme=dark; sid={RANDOM}"),
        ("https://host/file?sv=1&sig={}", RANDOM),
        ("key: {}", RANDOM),
        ("token={}", RANDOM * 20),
        ("aws_secret_access_key = {}", f"/{RANDOM}+a/b"),
        *(
            ("see {}.", start + RANDOM * 2)
            for start in ("gsk_", "xai-", "dop_v1_", "shpat_", "hvs.", "pypi-Ag")
        ),
        ("\x1b[1m{}", "ASIA" + "B7" * 8),
        ("{}", f"SG.{RANDOM}.{RANDOM * 2}"),
    ],
)
def test_awkward_secrets_are_masked_whole(form, secret):
    assert SHAPES.text(form.format(secret)) == form.format("[masked]")


@pytest.mark.parametrize(
    "text",
    [
        'api_key = os.environ["OPENAI_API_KEY"]',
        "client = Client(api_key=api_key, token=self.token2)",
        "password = getpass.getpass()",
        "password = user_password",
        "{\n  password: user_password\n}",
        "token = make_token(\n    user)",
        "API_KEY=os.getenv(name)",
        'password = input("Password: ") + suffix("1234567")',
        "def login(password: Optional[str], token: string)",
        "API_KEY=$OPENAI_API_KEY DB_PASSWORD=${DB_PASSWORD} TOKEN=<token>",
        "API_KEY=your-api-key-here",
        "postgres://user:password@localhost:5432/db",
        "http://localhost:8080/users/me@example.com ssh://git@example.com:22/repo",
        '{"max_tokens": 100000000, "token": "international", "key": "created_at"}',
        '{"password": "Password is required", "credentials": "same-origin"}',
        "Password: required",
        '["my password", "not publicly known", "pass", "3_partial"]',
        "The secret: patience. The key is understanding. Your password is incorrect.",
        "Use the --password argument, or --api-key-env OPENAI_API_KEY.",
        "TOKEN_URL=https://example.com/oauth2 KEY_FILE=/etc/ssl/key1.pem PWD=/home/me2",
        "docker run -u 1000:1000 --user www:staff image",
        "| password | argon2id |\n| api_key | VARCHAR(255) |\n| token | The token to send |",
        "|password|argon2id|\n|api_key|VARCHAR(255)|",
        "id,password,address_line1\nid,password,oauth2ClientId\nlogin(user,password,sha256sum12)",
        "Change the password, Windows10Pro, and go.",
        "s3 get --key doc1.rtf --key=photos/2024/01 --key IMG_01.JPG SSL_KEY=server1.pem",
        "password=&quot;&quot; api_key=&lt;YOUR_KEY&gt;",
        "key: RSAPublicKey | Ed25519PublicKey",
        "cat $TOKEN | ./decode2json4tools2 | less",
        "Email:bob99@example.com mailto:A1b2C3d4E5f6@example.com sip:a1b2c3@10.0.0.5",
        "python:3.12-Slim-bookworm@sha256:0123 npm:Base64url2x@1.2.3 ssh:user1@host:22",
        r'$last_token = "\"$last_token\"";',
        "/search?q=the%20secret%20garden&in=a%20minor%20key printf('%20s')",
        "password:请输入您的密码123456",
    ],
)
def test_code_and_stand_ins_stay(text):
    assert SHAPES.text(text) == text


@pytest.mark.parametrize(
    "form", ["postgres://app:{}@db", "/cb?access_token={}&a=é", '{{"password": "{}"}}', "é Bearer {}"]
)
def test_a_secret_is_known_by_its_place_in_url_encoded_text(form):
    encoded = quote(form.format("SECRET"), safe="")
    assert SHAPES.text(encoded.replace("SECRET", RANDOM)) == encoded.replace("SECRET", "[masked]")


@pytest.mark.parametrize("quote_mark", ["&quot;", "&#34;", "&#x22;", "&amp;quot;", "\\u0022", '""'])
def test_a_secret_is_known_by_its_place_however_its_quotes_are_escaped(quote_mark):
    form = '{"é": "%20", "password": "SECRET", "n": 1} api_key="SECRET" x'.replace('"', quote_mark)
    assert SHAPES.text(form.replace("SECRET", "orchid-walrus")) == form.replace("SECRET", "[masked]")


def test_a_variables_secret_is_masked_inside_html():
    secret = "p&ss<w0rd>'9"
    assert Masker({"DB_PASSWORD": secret}).text(f"<b>{html.escape(secret)}</b>") == "<b>[masked]</b>"


def test_a_variables_secret_is_masked_however_a_url_encodes_it():
    secret = "p@ss w/rd+9x"
    forms = [quote(secret), quote_plus(secret), quote(secret, safe="").lower()]
    assert Masker({"DB_PASSWORD": secret}).text(" ".join(forms)) == "[masked] [masked] [masked]"


def test_a_file_in_utf_16_is_masked():
    for encoding in ("utf-16-le", "utf-16-be"):
        masked = SHAPES.data(f"\ufeffPASSWORD={RANDOM}\r\n".encode(encoding))
        assert masked.decode("utf-16") == "PASSWORD=[masked]\r\n"


@pytest.mark.parametrize(
    ("text", "real"),
    [
        ("sk-" + "X" * 40, 0),
        ("sk-" + "x" * 40, 0),
        ("sk-YOUR_API_KEY_GOES_HERE_1234", 0),
        ("Authorization: Bearer YOUR_TOKEN", 0),
        ("AKIA" + "IOSFODNN7EXAMPLE", 0),
        ("sk-" + RANDOM, 1),
        ("sk-XXXXXXXX" + RANDOM, 1),
        ("DB_PASSWORD=swordfish", 1),
    ],
)
def test_a_placeholder_is_masked_but_not_counted_as_real(text, real):
    capture = Capture.of(text, SHAPES)
    assert (b"[masked]" in capture.kept, capture.real_secrets) == (True, real)
