"""Find secrets in text: by the shape of a token, by their place in a URL or header, or by their name.

Every repeat is bounded, and a pattern is tried only at a keyword or in a long word, so the time is linear.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from string import ascii_letters, digits

Span = tuple[int, int]

LONGEST_SECRET = 16_384
LEAD = 512
"""The most bytes by which a secret can follow the words that give it away, such as a header's name."""

# Tokens that say who issued them. These are found even in the middle of a word.
_TOKENS_ANYWHERE = rb"""
    k_(?:live|test|prod)_[A-Za-z0-9]{16,512} | gh[pousr]_[A-Za-z0-9]{20,512} | github_pat_\w{20,512}
  | glpat-[\w-]{20,512} | hf_[A-Za-z0-9]{30,512} | npm_[A-Za-z0-9]{30,512} | xox[abeoprs]-[\w-]{10,512}
  | AKIA[A-Z0-9]{16} | AIza[\w-]{35} | AGE-SECRET-KEY-1\w{50,99} | GOCSPX-[\w-]{20,99}
  | \.atlasv1\.[\w=-]{40,512}
"""
# These start a word. Each needs a digit or a capital as well, which a long name in code seldom has.
_TOKENS_AS_WORDS = rb"""
    (?: gl(?:agent|cbt|dt|ffct|ft|imt|oas|ptt|rt|soat)- | GR1348941 | gl(?:c|sa)_ | do[opr]_v1_ | dckr_pat_
      | shp(?:at|ca|pa|ss)_ | sq0(?:atp|csp)- | whsec_ | xapp-\d- | xkeysib- | pypi-Ag | rubygems_ | CLOJARS_
      | lin_api_ | lsv2_(?:pt|sk)_ | sntry[su]_ | pscale_(?:tkn|pw|oauth)_ | sb_secret_ | nvapi- | tvly-
      | pcsk_ | PMAK- | HRKU- | NR(?:AK|II)- | ATATT3 | ops_eyJ | bedrock-api-key- | sha256~ | ya29\.
      | hv[bs]\. | dp\.(?:pt|st|sa)\. | dt0c01\. | FLWSECK | (?:duffel|shippo)_(?:live|test)_
      | SG\.(?=[\w-]{16,32}\.)
    ) (?=[\w.+/-]{0,40}[A-Z\d]) [\w+/=-]{16,2048} (?:\.[\w-]{16,512})?
  | (?: gsk_ | xai- | pplx- | r8_ | csk- | sk_ | sbp_ | sgp_ | sq[apu]_ | ntn_ | secret_ | pnu_ | pul- | rdme_
      | api_org_ | fo1_ | fm2_ | p8e- | key- | dapi | AKCp | AQVN | EZ[AT]K
    ) (?=[a-z]{0,40}[A-Z\d]) [A-Za-z0-9]{32,1024}
  | (?: (?:ASIA|ABIA|ACCA)[A-Z0-9]{16} | LTAI[A-Za-z0-9]{20} | SK[0-9a-f]{32} | [0-9a-f]{32}-us\d\d?
      | pat[A-Za-z0-9]{14}\.[0-9a-f]{64} | (?:ABSK|EAA[CM])[\w+/=]{100,999} | [\w~.]{3}\dQ~[\w~.-]{31,34}
      | (?:bot)?\d{8,10}:AA[\w-]{33} | [MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,38}
    ) (?![A-Za-z0-9])
  | sk-(?=[\w-]{0,99}[A-Z\d]|[a-z]{20})[\w-]{20,512}
  | (?<![_-])eyJ[\w-]{8,1024}+\.[\w-]{8,8192}+\.[\w-]{8,2048}
"""
# A word also starts after an escape of JSON, of a URL or of a terminal's colours.
_WORD_START = rb"(?<![A-Za-z0-9](?<!\\[nrt])(?<!%[23][0AD])(?<![\[;\d]\dm)(?<!\[\dm))"
_TOKEN = rb"(?x) %b | %b (?: %b )" % (_TOKENS_ANYWHERE, _WORD_START, _TOKENS_AS_WORDS)
_WORDS_AS_X = bytes(ord("x" if re.match(rb"[\w.~+/=:-]", bytes([byte])) else " ") for byte in range(256))
_SHORTEST_TOKEN = b"x" * 15

# What follows each keyword where the place makes a secret of it. The secret is the group that matches.
_CREDENTIAL = rb"([\w.~+/=-][\w.~+/=:|%-]{0,8192})"
_NO_PROSE = rb"(?=[\w.~+/=-]{0,99}\d)(?=[\w.~+/=:|%-]{8})"
_COLON = rb"""\\{0,3}["']?[ \t]{0,9}[:=][ \t]{0,9}\\{0,3}["']?"""
_NO_STAND_IN = rb"(?![{<\[*]|\$[{(]|\$[A-Za-z_]+\W|%s|(?:pass(?:word)?|pwd|secret|token)[@\s\x22'])"
_URL_LOGIN = (
    rb"""[^\s"'<>/:\\\[]{0,256}+:(?!\d{1,5}[/?#,\\])%b([^\s"<>\\@]{1,256}+(?:@[^\s"<>\\@/?,]{0,64}+(?=@)){0,3})@"""
    rb"|(?=[a-zA-Z]{0,99}\d)([A-Za-z0-9]{20,256})@"
) % _NO_STAND_IN
_AFTER_OPTION = rb"""["']?%b([^\s"'\\]{4,256})""" % _NO_STAND_IN
_USER_AND_PASSWORD = (
    rb"""=?\(\\?["'][\w.@+-]{1,99}\\?["'], ?\\?["']%b(?![Yy]our)([^\s"'\\]{4,256})\\?["']\)""" % _NO_STAND_IN
)
_PLACES = {
    b"auth": _USER_AND_PASSWORD,
    b"login": _USER_AND_PASSWORD + rb"|(?<=docker login)[^\n]{0,200}? -p " + _AFTER_OPTION,
    # A whole line of a `.env` file, whatever signs it holds.
    b"password=": rb"""(?<=PASSWORD=)(?![$'`{<\[*%])(?=[^\s"\\]{0,99}\d)([^\s"\\,;]{2,256}+)(?<!['`\]}.])"""
    rb"(?=[\r\n]|\\n|\Z)",
    b"authorization": _COLON
    + rb"(?:(?i:bearer|basic|token|digest|negotiate|apikey)[ \t]{1,9}|(?:[A-Za-z-]{2,16} )?%b)%b"
    % (_NO_PROSE, _CREDENTIAL),
    b"bearer ": rb"(?=[\w.~+/=-]{20})" + _NO_PROSE + _CREDENTIAL,
    b"cookie": _COLON + rb"""(?=[\w.=; -]{1,200}?=[\w%.:+/-]{12})([\w.-]{1,99}=[^\r\n"'\\]{8,4096})""",
    b"://": _URL_LOGIN,
    b":\\/\\/": _URL_LOGIN,
    b"hook": rb"(?:s\.slack\.com\\?/\w{1,9}|s\.zapier\.com/hooks/catch|(?<=api/webhook)s(?=/\d{9})"
    rb"|(?<=\.com/webhook)b2)\\?/((?:[\w@-]|\\?/){12,512})",
    b"sig": rb"(?:(?<=[?&]sig)|(?<=[?&;-]sig)nature|(?<=[?&;-]Sig)nature)=([\w%+/=-]{16,1024})",
    b"-u": rb"""(?<!\w-u)(?:ser)?(?:[ =]|["'], ?)\\?["']?[\w.@-]{1,99}:%b""" % _NO_STAND_IN
    + rb"""(?![a-z]{0,11}(?:[\s/"']|$)|\d{1,5}\b)([^\s"'\\]{4,256})""",
    b"mysql": rb"[^\n]{0,200}? -p" + _AFTER_OPTION,
    b"sshpass -p": rb" ?" + _AFTER_OPTION,
    b"redis-cli": rb"[^\n]{0,200}? -a " + _AFTER_OPTION,
    b"identified by '": _AFTER_OPTION,
    b"oracle:thin:": rb"\w{1,99}/%b([^\s@]{1,256})@" % _NO_STAND_IN,
    b"-----begin ": rb"[A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[\w\s+/=\\:,]|-(?!----)){16,16000}+)",
}

# A login with no scheme before it is told from `image:tag@digest` or `Email:bob99@host` by its password,
# in which a letter follows a digit. It must also be long and of mixed case, unless the host is a server.
_BARE_LOGINS = (
    rb":%b([^\s:]{1,99}?)@tcp\(" % _NO_STAND_IN,  # The address of a database, as Go writes it.
    rb"""(?x) :(?<=\w:) (?=[^\s:@/\\"'`,;<>]{6,99}+@(?!sha\d)) (?<!mailto:)(?<!\bsip:)(?<!\bcid:)(?<!\bnpm:)
        %b (?=[^@]*\d[^@]*[A-Za-z])
        (?= [^@]+@(?:localhost\b|[\d.]{7}|[\w.-]{1,253}:\d\d) | (?=[^@]*[A-Z])(?=[^@]*[a-z])[^@]{10,}@\w )
        ([^@]+)"""
    % _NO_STAND_IN,
)

# A name that holds one of these keywords, what links it to a value, and the value.
_NAME_KEYWORDS = (b"key", b"token", b"secret", b"pass", b"pw", b"auth", b"cred", b"cookie", b"_pat", b"hook")
_BARE_VALUE = (
    rb"(?:(?![,;&][\w.-]{1,40}[=:]|&(?:quot|amp|lt|\#x?\d{2,3});)"
    rb"""[^\s"'`\\<\x1b\x80-\xff]|\xc3.|\\/|\\u(?!002[267]))"""
)
_COLOURS = rb"(?:\x1b\[[\d;]{0,12}m){0,3}+"
_BAR = rb"(?:\||\xe2\x94\x82)"  # As Markdown writes it, or a terminal draws it.
# A row ends with a bar or has no spaces, unlike a pipeline, a union of types or a list of arguments.
_CELL_BORDER = rb"""\ {0,40}+%(bar)b\ {0,40}+(?=[^\n]{4,400}?%(bar)b\ ?%(end)b) | </t[dh]>\s{0,40}+<td>
    | (?P<delimiter>[,;|])(?=[^\s,;|()\[\]{}"'\\]{8,400}+(?:(?P=delimiter)|%(end)b))"""
_CELL_BORDER %= {b"bar": _BAR, b"end": rb"(?:[\r\n\x22]|\\[rn]|\Z)"}
_ASSIGNMENT = rb"""(?x) (?P<rest>[\w-]{0,30}+) (?:\\{0,3}["'`]\]?|\*\*)? %b
    (?: :\ [|>]-?(?:\s|\\n){1,40}+
      | (?P<link> (?::\ str)?[ \t]{0,40}+(?::=|=>|={1,3}|:(?!:))(?:\*\*)?(?:[ \t]|\\t){0,40}+ )
      | ,?(?:\s|\\n){0,40}+\\?["']?value\\?["']?[:=]\ ?
      | > | (?P<comma>,\ ?)(?=b?\\{0,3}["']) | \ (?:is|provided):?\ (?:\*\*)?
      | (?P<next_cell> %b | [ \t]{2,40}+ | \t | \\t ) | (?P<space>\ ) )
    %b (?:(?:[bru]|SecretStr\()(?=\\{0,3}["']))?
    (?: (?P<quote>\\{0,3}["'`]) (?P<quoted>(?![\s,;:.+)\]}\x80-\xff])(?:(?!(?P=quote))(?:\\.|[^\n])){4,4096}+)
        (?P=quote)
      | (?P<bare>%b{4,200}+) )""" % (_COLOURS, _CELL_BORDER, _COLOURS, _BARE_VALUE)
_CLOSING_SIGNS = b".,;:)]}>*"
_NAME_BYTES = f"{ascii_letters}{digits}_.-".encode()
_NAME_LEAD = rb"(?i)(?:(?:api|access|secret|private|license) |[?&])\Z"
_PASSWORD_NAME = rb"passw(?:or)?d|passphrase|passcode|[a-z]_(?:pass|pwd?)"
_SECRET_NAME = _PASSWORD_NAME + (
    rb"|(?:api|access|auth|private|license|secret|signing|encryption|master|account|subscription)_?keys?"
    rb"|(?:api|access|auth|refresh|bearer|session|bot|private|security)_?token|(?:client|app|api|jwt)_?secret"
)
_MAYBE_SECRET_NAME = (
    rb"token|secret|credentials?|creds|cookie|auth|_pat|webhook(?:_url)?|^x_\w+_key|(?<![a-z])(?:pass|pwd)"
)
_HARMLESS_NAME = (
    rb"(?:^|_)(?:no|ask|public|pub|primary|foreign|sort|cache|partition|idempotency|page|max|[be]os)_"
    rb"|_(?:file|path|dir|name|id|ur[il]|endpoint|type|env|var|ref|arn|header|field|length|count|at|hash)s?$"
)
_REFERENCE = (
    rb"(?:\\+\x22)?\$(?:[{(]|(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*)(?![\w!@#$%]))"
    rb"|[{<\[(]|%[s(]|%\w+%$|\*\*\*|\.\.\.|\w+:\\?/|--|(?:~|\.{0,2})\\?/[a-z._-]+(?:\\?/|$)"
)
_CODE = (
    rb"""[&*@!]?[A-Za-z_][\w.:>?!-]{0,99}+[(\[](?![^\s"'\\,()\[\]]{1,99}+(?:[\r\n]|\\n|\Z|[)\]]\w))"""
    rb"|[a-z_]{1,99}+(?:\??\.|->|::)[a-z_][A-Za-z_.]{0,99}+\d{0,3}+(?![\w.+/=-])"
)
_NAME_OF_A_SECRET = rb"(?i)[._](?:key|token|secret|pass(?:word)?|pwd|hash|str|type)$"
_FILE_NAME = rb"\w\.(?:[a-z]{2,4}|[A-Z]{3}|parquet|jsonl|p12|mp[34])$|^[a-z]+/[a-z\d_./-]+$"
_MADE_UP_PASSWORD = rb"(?=.*[A-Z])(?=.*[a-z])(?=.*\d.)(?=.*(?:[!@#$%^&*]|\d_))(?!.*@.*\.[a-z]+$).{8}"
_LINE_END = rb"""[\r\n\\"'<]|\Z| +#"""
_WORDS = rb"_*+(?:(?:[A-Z]?[a-z\xc3\x80-\xbf]{2,}+|[A-Z]{2,}(?![a-z])|[A-Za-z](?![A-Za-z]))[ _.'/-]*+)++"
_COLUMN_NAME = rb"[A-Za-z][a-z_]*+(?:[A-Z][a-z]{2,}+)*+\d{1,3}+(?:[A-Z][a-z]++)++"
_STAND_IN = (
    rb"(?i)(?:^|[ _-])(?:your|here|example|placeholder|dummy|redacted|x{3,})(?:$|[ _-])|^your|^change_?me$"
    rb"|^(?:my|the|new|old)?[ _-]?(?:pass(?:word)?|(?:api|secret)?[ _-]?key|secret|token)$"
    rb"|^(?:true|false|none|null|string|boolean|required|optional|undefined|unknown|missing|invalid|incorrect"
    rb"|expired|accepted|rejected|(?:en|dis)abled|hidden|default)$"
)


class _Hint(IntEnum):
    """How surely a name says that its value is a secret, and so which values are taken for one."""

    WEAK = 0
    """As `key`: only a long, random value."""
    FAIR = 1
    """As `token`: any value but words."""
    STRONG = 2
    """As `password`: also words, where they can't be code or prose."""


_pattern = cache(re.compile)  # On first use, which keeps start-up short.
_KEYWORDS = {word: frozenset(word) for word in (*_PLACES, *_NAME_KEYWORDS)}
_KEYWORD_BYTES = frozenset(b"".join(_KEYWORDS))


def find_secrets(data: bytes) -> Iterator[Span]:
    """Where they are, in no order. Some may overlap."""
    yield from _tokens(data)
    for login in _BARE_LOGINS if b"@" in data else ():
        yield from (match.span(1) for match in _pattern(login).finditer(data))
    lowered = data.lower()
    # Looking for one byte is many times quicker than looking for a word, and often rules the word out.
    present = {byte for byte in _KEYWORD_BYTES if byte in lowered}
    for keyword in [word for word, its_bytes in _KEYWORDS.items() if its_bytes <= present]:
        end = 0
        while (start := lowered.find(keyword, end)) >= 0:
            end = start + len(keyword)
            if keyword in _PLACES and (match := _pattern(_PLACES[keyword]).match(data, end)):
                yield match.span(match.lastindex or 0)
                end = match.end()
            elif keyword in _NAME_KEYWORDS and (span := _assigned(data, start, end)):
                yield span
                end = span[1]


def _tokens(data: bytes) -> Iterator[Span]:
    """The pattern is slow, so it is tried only in long words, and not in a hash or a time."""
    shape, end = data.translate(_WORDS_AS_X), 0
    while (start := shape.find(_SHORTEST_TOKEN, end)) >= 0:
        end = space if (space := shape.find(b" ", start)) >= 0 else len(data)
        if data[start:end].strip(b"0123456789abcdef-:.TZ"):
            yield from (match.span() for match in _pattern(_TOKEN).finditer(data, start, end))


def is_placeholder(secret: bytes) -> bool:
    """Whether it only has a secret's shape, as `sk-XXXX…` or `YOUR_TOKEN` have. In doubt it is real."""
    filler = rb"(.)\1{4,}|(?<![A-Z0-9])[A-Z0-9]{0,40}EXAMPLE(?:KEY)?"
    rest, fillers = _pattern(filler).subn(b" ", secret)
    marked = fillers or _pattern(_STAND_IN).search(secret)
    return bool(marked) and not any(map(looks_random, _pattern(rb"[A-Za-z0-9]{8,}").findall(rest)))


def looks_random(value: bytes, shortest: int = 8) -> bool:
    """Whether it has a stretch of letters and digits, at least so long, that isn't words or a number."""
    stretches = _pattern(rb"[A-Za-z0-9]{%d,}" % shortest).findall(value)
    return any(
        not each.isdigit() and not _pattern(_WORDS + rb"\d{0,4}").fullmatch(each) for each in stretches
    )


def _assigned(data: bytes, start: int, end: int) -> Span | None:
    """The secret that is given to the name whose keyword lies between `start` and `end`."""
    match = _pattern(_ASSIGNMENT).match(data, end)
    if not match:
        return None
    value = match["quoted"] or _bare_value(match, match.end())
    if (match["space"] and value.isalpha() and len(value) < 12) or _pattern(_REFERENCE).match(value):
        return None
    window = data[max(start - 40, 0) : match.end("rest")]
    before = window.rstrip(_NAME_BYTES)
    lead = _pattern(_NAME_LEAD).search(before[-8:])
    name = (lead[0] if lead else b"") + window[len(before) :]
    if not _gives_a_secret(name, value, match):
        return None
    if match["quoted"]:
        return match.span("quoted")
    whole = _pattern(_BARE_VALUE + b"{1,4096}+").match(data, match.start("bare")) or match
    return match.start("bare"), match.start("bare") + len(_bare_value(match, whole.end()))


def _bare_value(match: re.Match[bytes], end: int) -> bytes:
    """The unquoted value of an assignment, up to `end`. In a row, it stops at the next border."""
    value = match.string[match.start("bare") : end]
    if border := (match["next_cell"] or b"").strip():
        value = value.partition(border)[0]
    return value.rstrip(_CLOSING_SIGNS)


@lru_cache(maxsize=1024)
def _hint(name: bytes) -> _Hint | None:
    name = _pattern(rb"(?<=[a-z])(?=[A-Z])|[ .-]").sub(b"_", name).lower().rstrip(b"0123456789_")
    if _pattern(rb"(?:%b)$" % _SECRET_NAME).search(name):
        return _Hint.STRONG
    if _pattern(_HARMLESS_NAME).search(name) and b"webhook" not in name:
        return None
    if _pattern(rb"(?:%b)$|(?:%b)_" % (_MAYBE_SECRET_NAME, _SECRET_NAME)).search(name):
        return _Hint.FAIR
    return _Hint.WEAK if _pattern(rb"(?:key|token|secret)s?(?:$|_)").search(name) else None


def _fills_a_cell(value: bytes, hint: _Hint, *, may_be_heading: bool) -> bool:
    """Whether a row's next cell is a secret, and no type like `argon2id` or column like `oauth2ClientId`."""
    if b" " in value or (may_be_heading and _pattern(_COLUMN_NAME).fullmatch(value)):
        return False
    if hint is _Hint.STRONG:
        return looks_random(value, 10) or bool(_pattern(_MADE_UP_PASSWORD).match(value))
    return looks_random(value, 16)


def _gives_a_secret(name: bytes, value: bytes, match: re.Match[bytes]) -> bool:
    """Whether this match of `_ASSIGNMENT` gives the name a secret, and not code, prose or a stand-in."""
    hint, link, quoted = _hint(name), match["link"], bool(match["quoted"])
    if hint is None or (not quoted and name.endswith(value)):
        return False
    flag, header = name.startswith(b"--"), b"-" in name and hint is _Hint.STRONG and link is not None
    # In a `.env` file, a command, a URL or a header, a value is never the name of a variable.
    setting = flag or header or (link == b"=" and (name[1:].isupper() or name.startswith((b"?", b"&"))))
    code = not quoted and _pattern(_CODE).match(match.string, match.start("bare"))
    if code and (not setting or code[0].endswith((b"(", b"[")) or _pattern(_NAME_OF_A_SECRET).search(value)):
        return False
    if match["next_cell"]:
        return _fills_a_cell(value, hint, may_be_heading=bool(match["delimiter"]))
    names_a_file = hint is not _Hint.STRONG and _pattern(_FILE_NAME).search(value)
    if names_a_file and not looks_random(value, 16 if hint is _Hint.WEAK else 8):
        return False
    if setting:
        hint = _Hint(min(hint + 1, _Hint.STRONG))
    elif match["comma"] or (match["space"] and not (quoted and hint is _Hint.STRONG)):
        return b" " not in value and looks_random(value, 8 if hint is _Hint.STRONG else 16)
    if hint is _Hint.WEAK:
        return b" " not in value and looks_random(value, 16)
    password = hint is _Hint.STRONG and bool(_pattern(rb"(?i)pass|pw").search(name))
    # A short value must be given in so many words: `n_pass=1234` is a count.
    plainly = b"passw" in name.lower() and link is not None and (quoted or setting or not value.isalpha())
    if len(value) < (4 if plainly else 6 if password else 8):
        return False
    if b" " in value:
        sentence = b"pass" in value.lower() or (value[:1].isupper() and value.count(b" ") > 1)
        return password and (setting or not sentence) and not _pattern(_STAND_IN).search(value)
    if not _pattern(_WORDS).fullmatch(value.rstrip(b"!?")):
        return bool(_pattern(rb"[A-Za-z]").search(value)) or (hint is _Hint.STRONG and value.isdigit())
    if _pattern(_STAND_IN).search(value):
        return False
    lone_word = value.isalpha() and value.islower()
    if hint is _Hint.FAIR:
        return lone_word and link is not None and len(value) >= (14 if setting else 18)
    if flag or (link is not None and (quoted or setting)):
        return not (value.isupper() and _pattern(_NAME_OF_A_SECRET).search(value))
    # Other words are a secret only where no program or sentence would have them, as in YAML.
    if link is None or not _pattern(_LINE_END).match(match.string, match.end()):
        return value.count(b"-") > 1
    if link == b": " and value.islower() and b"_" in value:
        return not _pattern(_NAME_OF_A_SECRET).search(value)
    return b"-" in value or (lone_word and len(value) >= (8 if link == b": " else 12))
