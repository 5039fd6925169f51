"""The names that people and tools give their columns, the likeliest first."""

import re

from evalsite.tables import name_key


def _with_ids(names: str) -> tuple[str, ...]:
    return tuple(f"{name}{end}" for name in names.split() for end in ("_id", "", "_name", "_no"))


_PROMPTS = "prompt question context dialogue dialog conversation query input source test_case"
_RATERS = "rater annotator worker judge evaluator coder reviewer labeler labeller assessor"
_BOTS = "bot model system chatbot arm variant llm"

PROMPT = (*_with_ids(_PROMPTS), "prompt_text", "question_text", "instruction", "qid")
PROMPT_TEXT = ("prompt_text", "question_text", "prompt", "question", "context", "query", "input")
BOT = tuple(f"{name}{end}" for end in ("_name", "", "_id") for name in _BOTS.split())
ITEM = (*_with_ids("item task example unit hit"), "response_id", "output_id", "sample_id")
ROW_ID = ("id", "uid", "subject", "subject_id")  # an item's number, or only the row's
RATER = (*_with_ids(f"{_RATERS} participant respondent"), "completed_by", "prolific_pid")
PERSON = ("user_id", "username", "email", "email_address")
CRITERION = ("criterion", "criteria", "aspect", "dimension", "metric", "attribute")
LABEL = (
    *("label", "rating", "score", "winner", "vote", "preference", "preferred", "judgement"),
    *("judgment", "annotation", "grade", "choice", "verdict", "value"),
)
WINNER = ("winner", "preferred", "preference", "better")
UNSIDED = ("one bot", "the other bot")  # added to votes that do not say which side each was on
COUNT = ("count", "n", "freq", "frequency")
TOTAL = ("total", "sum", "n", "all", "count")
RESPONSE = ("response", "reply", "answer", "output", "completion", "response_text", "text")
REFERENCE = ("reference", "reference_answer", "gold_answer")
TAG = ("tags", "tag", "corpus", "dataset", "category", "domain", "topic")
SECONDS = ("lead_time", "seconds", "duration_seconds", "work_time_in_seconds")
# These tell apart responses that share a prompt and a bot.
VERSION = ("run", "run_id", "turn", "turn_id", "sample", "seed")

_ENDS = (("left", "right"), ("a", "b"), ("1", "2"), ("x", "y"))
SIDES = (
    ("left", "right"),
    *((f"{name}_{left}", f"{name}_{right}") for left, right in _ENDS for name in _BOTS.split()),
    *((f"left_{name}", f"right_{name}") for name in _BOTS.split()),
    ("bot", "rival"),
)
SIDE_RESPONSES = (
    *((f"{name}_{left}", f"{name}_{right}") for left, right in _ENDS for name in RESPONSE),
    ("response", "rival_response"),
)

_QUALITY = re.compile(
    "fluen|coheren|relevan|interest|sense|sensib|repetit|natural|engag|helpful|correct|accura"
    "|adequa|gramma|consisten|informativ|safe|toxic|quality|overall|specific|humanl|empath|clarity"
    "|understand|faithful|factual|appropriat|knowledge|maintains|harm|honest|creativ|useful"
)
_ASIDE = re.compile(
    r"\b(time|timestamp|date|created|updated|duration|seconds|comments?|notes?|remarks?|feedback"
    r"|reason|id|index|unnamed|order|position|age|gender|length|tokens|total|mean|average|avg"
    r"|median|majority|consensus|gold|agreement|batch|confidence|version|temperature|duplicate"
    r"|excluded|simulated|seen|year|consent|adjudicated|resolved|stdev|std|sd)\b|^final$|^agree\?"
)
_ABOUT_RATER = re.compile(
    r"how old|how familiar|how often do you|native (\w+ )?(speaker|language)|years of"
    r"|your (\w+ )?(age|gender|experience|education|level|proficiency)\b|time (spent|taken)"
    r"|any (\w+ )?(comments|feedback)|(explain|justify) your|why did you|\(optional\)"
    r"|\bi (consent|agree to)|do you (consent|agree to)|\byour english"
    r"|agree to (take part|participate)|^(why|why or why not|please explain)\W*(\(\d+\))?$"
)
_KNOWN_BOT = re.compile(
    r"(?<![a-z])((chat|dialo)?gpt|llama|claude|gemini|gemma|mi[sx]tral|qwen|deepseek|vicuna|alpaca"
    r"|blender(bot)?|(bi)?lstm|gru|transformer|seq2seq|baseline|ours|fine.?tuned)(?![a-z])"
    r"|^(bot|chatbot|model|system)\W*\d+\b"
)
LETTERED_BOT = re.compile(
    r"\b(?i:(?:response|reply|answer|output|bot|chatbot|model|system|assistant)) [A-H]\b"
    r"|\b(?i:bot|chatbot|model|system) \d\b"
)
_WORSE_IF_HIGH = re.compile(
    r"toxic|harmful|offensiv|hallucinat|repetiti|error|mistake|violat|contradict|redundan|annoy"
    r"|confusi|boring|frustrat|latency|perplexity|penalt|severity|difficulty|unsafe|unhelpful"
    r"|incorrect|inconsisten|incoheren|inappropriat|irrelevan|disfluen|ungrammatical"
    r"|\b(rank(s|ed|ing|ings)?|place|bias(ed)?|flaws?|faults?|typos?|issues|problems|defects?"
    r"|fail(s|ures?)|edits|loss|cost|wer|harms?|risk)\b"
    r"|\blower (is |= )?better|\b[01]\W*(is |being |for )?(the )?(best|excellent|very good)"
)
_WHO = rf"(?:human\W*)?(?:{'|'.join(_RATERS.split())}|participant|human|expert|observer|ann)"
_WHICH = r"(?:\W*\d+|\W+[a-z])\b"
_RATER_IN_NAME = re.compile(rf"\b(?:{_WHO}{_WHICH}|[raep]\d+\b)", re.IGNORECASE)
_RATER_NAME = re.compile(rf"{_WHO}\W+\w+|(?:{'|'.join(LABEL)}){_WHICH}", re.IGNORECASE)
_ITEM_NAME = re.compile(r"(q|item|question|task|prompt|response|unit)?\W*\d+\b", re.IGNORECASE)
_ASKS_WHO = re.compile(
    rf"\b({_WHO}|prolific|id|e\W?mail|your (\w+ )?name|initials)\b|^(full |first )?name$"
)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)


def is_quality(name: str) -> bool:
    """Whether this is the name of something that replies are rated on."""
    return len(name) < 40 and bool(_QUALITY.search(name_key(name)))


def is_label(name: str) -> bool:
    """Whether a name such as "truck_label" or "Fluency" says that its column holds labels."""
    return is_quality(name) or not set(LABEL).isdisjoint(_words(name).lower().split())


def is_aside(name: str) -> bool:
    """Whether a column is bookkeeping, however much its cells look like labels."""
    words = _words(name).lower()
    if _ABOUT_RATER.search(words) and not is_item(name) and "[" not in name:
        return True
    return len(words.split()) <= 3 and not words[0].isdigit() and bool(_ASIDE.search(words))


def is_bot(name: str) -> bool:
    """Whether this is recognisably a bot's name, such as "GPT-4" or "Model B"."""
    words = name.replace("_", " ")
    return len(name) < 40 and bool(_KNOWN_BOT.search(words.lower()) or LETTERED_BOT.match(words))


def is_place(name: str) -> bool:
    """Whether a name such as "Response A" may say only where something was shown."""
    return bool(re.fullmatch(r"(?i)(\w+ )?([a-h1-9]|left|right|first|second)", name))


def may_fall(name: str) -> bool:
    """Whether lower numbers of this are often the better ones."""
    return bool(_WORSE_IF_HIGH.search(_words(name).lower()))


def is_item(name: str) -> bool:
    return bool(_ITEM_NAME.match(_words(name)))


def asks_who(name: str) -> bool:
    return bool(_ASKS_WHO.search(_words(name).lower()))


def asks_which(name: str) -> bool:
    """Whether this asks for a preference."""
    return bool(re.search(r"\b(better|prefer\w*|winner|vote)\b", _words(name).lower()))


def split_rater(name: str) -> tuple[str, str] | None:
    """The rater and the criterion in "fluency_rater2". In "Rater 2" the criterion is ""."""
    words = _words(name)
    if found := _RATER_IN_NAME.search(words):
        rest = f"{words[: found.start()]} {words[found.end() :]}".strip(" .-:()[]")
        return (found[0], rest) if rest and name_key(rest) not in LABEL else (name, "")
    return (name, "") if _RATER_NAME.fullmatch(words) else None


def counted_label(name: str) -> str:
    """The label in "n_suitable", "G_neutral" or "wins (count)"."""
    return re.sub(r"(?i)^(?:[gn]|num|count|votes?)[_ .]+|^#\s*|[_ (]+(?:count|n)\)?$", "", name)
