"""What a user may say about how to read a corpus."""

from dataclasses import dataclass

FORMATS = {
    "chatterbot": "ChatterBot YAML",
    "cornell": "Cornell Movie-Dialogs",
    "ubuntu-kaggle": "Ubuntu Dialogue Corpus, Kaggle CSV",
    "ubuntu-v2": "Ubuntu Dialogue Corpus, v2 CSV",
    "ubuntu-raw": "Ubuntu Dialogue Corpus, raw dialogues",
    "twitter": "Customer Support on Twitter",
    "messages": "Chat-messages JSON Lines",
    "log": "Log with a row per message",
    "table": "Table with a row per pair",
}


@dataclass(frozen=True)
class Choices:
    """All optional. `language` picks among the packaged ChatterBot corpora."""

    format: str = ""
    categories: tuple[str, ...] = ()
    language: str = "english"
    prompt_column: str = ""
    response_column: str = ""
    header: bool | None = None
    conversation_column: str = ""
    speaker_column: str = ""
    text_column: str = ""
    time_column: str = ""
    agents: tuple[str, ...] = ()

    @property
    def kind_of_table(self) -> str | None:
        """Either may be asked of any table, by its format or by naming its columns."""
        if self.format in ("log", "table"):
            return self.format
        if self.prompt_column or self.response_column:
            return "table"
        columns = (self.conversation_column, self.speaker_column, self.text_column)
        return "log" if any(columns) or self.time_column or self.agents else None
