"""What each side said in a sample, where its output does not tell it all."""

from shipworthy.core.encoding import to_text
from shipworthy.formats.conversation import dialogue
from shipworthy.transcripts.records import Transcript


def conversation_of(transcript: Transcript) -> list[tuple[str, str]]:
    """Each message's role and text. Empty for one question that the output answers."""
    if (reply := transcript.reply) is None or not reply.messages:
        return []
    said = dialogue(reply.messages)
    rest = said[:-1] if said[-1:] == [("assistant", to_text(reply.output))] else said
    return said if transcript.case.turns or [role for role, _ in rest] not in ([], ["user"]) else []
