"""Every credential here is made up at run time, so that no scanner finds one in this file."""

import base64
import random
import string
import subprocess
import sys

import pytest

from kb.errors import SecretError
from kb.text.secrets import Secret, find_secrets, refuse_secrets

RANDOM = random.Random(7)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(alphabet, k=length))


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


WEAK = "hunter" + "2x9!"
TOKENS = [
    ("GitHub token", "ghp" + "_" + noise(36)),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "glpat" + "-" + noise(20)),
    ("AWS access key", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("OpenAI key", "sk" + "-proj-" + noise(40) + "_" + noise(60)),
    ("OpenAI key", "sk" + "-" + noise(48)),
    ("Anthropic key", "sk" + "-ant-api03-" + noise(93) + "AA"),
    ("Google credential", "AI" + "za" + noise(35)),
    ("Hugging Face token", "hf" + "_" + noise(34, string.ascii_letters)),
    ("Slack token", "xox" + "b-" + noise(12, string.digits) + "-" + noise(12, string.digits) + "-" + noise(24)),
    ("Slack webhook", "https://hooks.slack.com/services/" + "T0A1B2C3D/B0A1B2C3D/" + noise(24)),
    ("Stripe key", "sk" + "_live_" + noise(24)),
    ("SendGrid key", "SG" + "." + noise(22) + "." + noise(43)),
    ("JSON web token", ".".join([encoded('{"alg":"HS256"}'), encoded('{"sub":"42"}'), noise(43)])),
]
PHRASES = [
    ("password in a URL", f"postgres://app:{WEAK}@db.internal:5432/app"),
    ("password in a URL", "redis://:" + "tulipgarden@cache:6379"),
    ("password", f"password = {WEAK}"),
    ("password", f"DB_PASSWORD={WEAK}"),
    ("password", f'{{"password": "{WEAK}"}}'),
    ("password", f"**Password:** `{WEAK}`"),
    ("password", f"The password for staging is {WEAK}"),
    ("password", f"mysql --password {WEAK}"),
    ("password", f"curl -u deploy:{WEAK} https://ci.internal"),
    ("password", 'password = "' + 'tulipgarden"'),
    ("password", f"Always log in with admin / {WEAK} on staging."),
    ("password", f"Sign in to the console as `ops@acme.io:{WEAK}`"),
    ("password", f"The credentials for staging are Admin/{WEAK}"),
    ("password", f"Connect as deploy with password {WEAK}"),
    ("authorization token", "Authorization: Bearer " + noise(40)),
    ("key or token", "aws_secret_access_key = " + noise(40)),
    ("key or token", "API_KEY=" + noise(32, "0123456789abcdef")),
    ("key or token", "The API key is " + noise(32) + "."),
    ("private key", "-----BEGIN RSA " + "PRIVATE KEY-----\n" + noise(64) + "\n"),
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("around", ["{}", "Use {}.", "`{}`", "TOKEN={}", "密钥是{}请保密", '"a\\n{}"', "_{} _"])
def test_a_token_is_found_wherever_it_stands(kind, token, around):
    assert find_secrets("Notes\r\n\r\n" + around.format(token)) == [Secret(3, kind)]


@pytest.mark.parametrize(("kind", "text"), PHRASES, ids=[kind for kind, _ in PHRASES])
def test_a_credential_without_a_known_shape_is_found_by_its_setting(kind, text):
    assert find_secrets(text) == [Secret(1, kind)]


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in " + noise(40, "0123456789abcdef"),
        "The tenant is 3f2b8c1e-9d4a-4e7b-a1c5-0b6d2e8f7a93",
        "Read it from `$API_TOKEN`",
        "token: ${TOKEN}",
        "api_key = <your-key>",
        "Authorization: Bearer YOUR_ACCESS_TOKEN_2",
        "password: ${{ secrets.DB_PASSWORD }}",
        'password = os.environ["DB_PASSWORD"]',
        "password = settings.db2.password",
        "password: string;",
        "The password is hashed with bcrypt. A password is 12-character at least.",
        "Password: argon2id, never SHA-256",
        "The admin password is in 1Password",
        "postgres://user:password@localhost/app and postgres://postgres:postgres@db/test",
        "https://app:${DB_PASSWORD}@db/app",
        "ssh://git@host:22/team/app.git and http://localhost:8080/@me",
        "ghp" + "_" + "x" * 36,
        "AK" + "IAIOSFODNN7EXAMPLE",
        "A key file starts with -----BEGIN RSA " + "PRIVATE KEY----- and is never committed.",
        "token = refreshAccessTokenForCurrentUser",
        "Use sk-learn-compatible-estimators and basic authentication/authorization",
        "secret: projects/shop/secrets/stripe-key/versions/3",
        "max_token = 100000",
    ],
)
def test_a_stand_in_or_a_mention_is_no_secret(text):
    assert find_secrets(text) == []
    refuse_secrets(text)


def test_the_refusal_names_kind_line_and_override_but_not_the_value():
    token = TOKENS[0][1]
    with pytest.raises(SecretError) as refusal:
        refuse_secrets(f"Deploy with\n{token}")
    message = str(refusal.value)
    assert "GitHub token on line 2" in message
    assert "--allow-secret" in message and "allow_secret: true" in message
    assert token[4:12] not in message


def test_a_token_at_the_end_of_one_very_long_line_is_found():
    assert find_secrets("eyJ-sk-://a:" * 20_000 + " " + TOKENS[0][1]) == [Secret(1, "GitHub token")]


def test_ordinary_text_does_not_load_the_detectors():
    script = (
        "import sys; from kb.text.secrets import find_secrets;"
        "find_secrets('See https://ci.internal/builds/latest/report'); sys.exit('detect_secrets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        "Sign in with Google/Office365.",
        "Log in with admin / $STAGING_PASSWORD.",
        "Log in with username/password.",
        "login: src/auth2/handlers.py",
        "login: https://sso.acme.io:8443/start",
        "Credentials: vault:secret/staging2/db",
        "Log in with email and password authentication.",
    ],
)
def test_talk_about_logging_in_is_no_secret(text):
    assert find_secrets(text) == []
