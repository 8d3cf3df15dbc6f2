"""What the reasons mean that endpoints and agents give for the end of an answer."""

import re
from enum import Enum
from typing import Self


class Finish(Enum):
    WHOLE = r"|stop(?:_sequence)?|eos(?:_token)?|end(?:_turn)?|completed?|tool_(?:calls|use)|function_call"
    LENGTH = r"length|model_length|max_tokens|max_output_tokens|model_context_window_exceeded"
    FILTER = (
        r"content_filter.*|(?:image_)?(?:safety|prohibited_content|recitation)|blocklist|spii"
        r"|guardrail_intervened|sensitive|model_armor|error_toxic"
    )
    REFUSAL = r"refusal"
    BROKEN = r"abort(?:ed)?|insufficient_system_resource|(?:network_)?error|cancell?ed|timeout"
    UNKNOWN = r".*"

    @classmethod
    def of(cls, reason: str | None) -> Self:
        return next(each for each in cls if re.fullmatch(each.value, (reason or "").lower(), re.DOTALL))
