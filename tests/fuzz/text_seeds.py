"""Starting points and dictionaries for the text formats. Between them the seeds use each form."""

REGEX = [
    r"[a-z]+@(?:ab|ba){1,3}\.é?",
    r"(?i)\bab\B\w*(?<![0-4])$",
    r"^(?=.*\d)(?!aa)[^\s\]]{2,8}?\Z",
    r"(?x) (?P<n> \x41 | \u{e9} | \cA | \012 )* # note",
    r"(?m:^a$\n)+(?<=a\n|^)[[:alpha:]\p{Lu}-]\N{EURO SIGN}(?#c)",
    r"(?s)(a|\b.(?<=[ab]{2})){2,4}\ud83d\ude00",
]
REGEX_WORDS = r"""
    (?: (?= (?! (?<= (?<! (?i) (?x) (?u) (?a) (?m) (?s) (?-i: (?P<a> ) | * + ? *? {2} {0,3} {9,}
    {999} [^ [ ] a-z [:digit:] \b \B \d \W \s \A \Z \1 \p{L} \P{Greek} \u{0} \ud800 \x ^ $ . && é
""".split()  # noqa: SIM905

EBNF = [
    'root ::= item ("," item){0,3}\nitem ::= [a-c0-9]+ | "(" root ")" | "" # note',
    'root ::= root "+" root | n\nn ::= [^\\x00-/:-\\U0010FFFF] .? "\\u00e9\\n"* (= "a")',
    'root ::= a b c\na[lazy] ::= .* ";"\nb[max_chars=3] ::= d*\nc[max_tokens=2] ::= d+\nd ::= "a"',
    'root ::= <think> !<[65]>* Token(66, 67) ExcludeToken(1) Regex("a+b?", flags="i")',
    'root ::= TagDispatch(("<f>", a), ("ab", root), excludes=("aa",), stop_str=(";",))\na ::= "1"',
    'root ::= TokenTagDispatch((65, a), loop_after_dispatch=false)\na ::= Substring("a", "b", "a")',
]
EBNF_WORDS = r"""
    ::= root a b "a" "" [a-z] [^a] [] ( ) | * + ? {2} {0,3} {9,} {999} . \x \u \ud800 <think> <[1]>
    ! [lazy] [max_chars=2] [max_tokens=1] Regex( Token( Substring( TagDispatch( json_string=true (=
    stop_eos=false excludes= , -1 é
""".split()  # noqa: SIM905

TEMPLATE = [
    'root ::= head (word ";"){n} tail?\nhead ::= [a-z]+ "="\ntail ::= "(" root ")" | other{1,most}',
    'root ::= a{least,most} b\na[max_chars=4] ::= word+\nb ::= TagDispatch(("<f>", body))',
    *EBNF[:3],
]
TEMPLATE_WORDS = [*EBNF_WORDS, "{n}", "{1,n}", "{n,}", "{n,m}", "word"]

LARK = [
    'start: start "+" N | N -> n\nN: /[0-9]+/ & ~/0.+/\n%ignore " "',
    '?start: list{A, ","}\nlist{x, s}: x (s x)* [s]\nA.2: "a".."c"~1..3 | "é"i\n%extend A: "1"',
    "start: (W | ESCAPED_STRING)+\n%import common.CNAME -> W\n%import common (WS, ESCAPED_STRING)\n"
    "%ignore WS\n%ignore /#[^\\n]*/",
    'start: a ";" b c\na[stop=";"]: /.*/\nb[lazy]: /[ab]+a/s\nc[suffix=B]: "a"{1,2}\nB: /b+?a/',
    '%llguidance {}\nstart: <think> <[65-70,3]> <[^1]> j\n  | <[*]>\nj: %json {"type": "array"}',
    'start: A B\nA: /(?<!a)\\bb(?=a)/ B?\nB: "a"\n%override B: /a$/m\n%ignore /\\/\\*.*?\\*\\//s',
]
LARK_WORDS = r"""
    start : A B a "a" "" "a"i /a+/ /a*?/ // ( ) [ ] { } | * + ? ~ ~2 ~0..9 .. & -> , %ignore %import
    %extend %override %json common. WS NUMBER C_COMMENT [lazy] [stop="a"] [suffix= <[1]> \x \b (?= é
""".split()  # noqa: SIM905

LANGUAGE = [
    '%gramask 1\n%quote "`" "`" "\\\\"\n%policy use sorted open\nroot ::= (def | use)+\n'
    'def ::= "(" @fresh(a, type=1, members={"x": "a"}) ")"\nuse ::= "[" @ref(a|b, type=1) "]"',
    '%gramask 1\n%indent "  "\nroot ::= @settle(s+) root?\n'
    's ::= "(" @forward(a) ")" | "[" @declare(a) "]" | "<" @unique(b, names=/[01]/) ">"',
    '%gramask 1\n%seed {"a": "v", "b": {"sort": "v", "t": [1]}}\n%policy * pinned("a") declared\n'
    'root ::= root ";" e | e\ne ::= @ref(v, hold=h, region=r) "=" @assign(v, t=h.t) "."{1,2}',
]
LANGUAGE_WORDS = r"""
    ::= root "a" "" ( ) | * + ? {2} {0,3} {999} /[ab]/ /a+/ @ref( @ref(a) @declare(a) @fresh(a)
    @unique(a) @assign(a) @forward(a) @forward(b) @scope( @defer( @settle( @indent( @newline hold=h
    of=h t=h.t members=h.members names=/[ab]/ region= sort= %names %reserved %quote %seed %policy
    open pinned( null , \ud800 é
""".split()  # noqa: SIM905
