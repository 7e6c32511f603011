"""Which of a trace's model calls answer the user, and which only guard, route or label."""

import re

from shipworthy.formats.json import unpacked
from shipworthy.formats.traces.content import Message, final_text
from shipworthy.formats.traces.steps import Step

Thread = list[Step]
"""The model calls of one conversation, in order."""

_passes_on = re.compile(r"(?i)transfer_?(back_)?to|hand_?(off|over)|^rout(e|er|ing)$").search
_WORD = re.compile(r"\\+[nrt]|(\w+)")


def rivals(speakers: list[Step]) -> list[Thread]:
    """The conversations that may have given the answer. Only if there is one is it known."""
    threads = _threads(speakers)
    loops = [thread for thread in threads if len(thread) > 1]
    newest = max((thread[0].span.start for thread in threads), default=0)
    threads = [
        thread
        for thread in threads
        if not (_hands_over(thread, newest) or any(_is_between(thread, loop) for loop in loops))
    ]
    # Side calls do not act. But of two where one reads the other, either may be the checker.
    acting = [thread for thread in threads if any(map(_calls_tools, thread[:-1]))]
    match acting or [thread for thread in threads if thread[0].agent]:
        case [main] if not any(_reads(main, other) or _reads(other, main) for other in threads):
            return [main]
    return threads


def said(call: Step) -> str | None:
    """A call's answer. What a failed call had written by then is none."""
    return None if call.span.error else final_text(call.outputs)


def _threads(speakers: list[Step]) -> list[Thread]:
    threads: list[Thread] = []
    for call in sorted(speakers, key=lambda step: step.span.start):
        if thread := next((t for t in reversed(threads) if _continues(call, t[-1])), None):
            thread.append(call)
        else:
            threads.append([call])
    return threads


def _continues(call: Step, earlier: Step) -> bool:
    asked, before = _texts(call, "user"), _texts(earlier, "user")
    same_agent = call.agent is earlier.agent
    instructions = _texts(call, "system")
    same_task = instructions == _texts(earlier, "system")
    if earlier.span.error or not earlier.outputs:  # a retry, or nothing was captured to tell by
        if same_agent and (call.inputs == earlier.inputs or not earlier.inputs):
            return True
    elif not asked and (call.agent or _calls_tools(earlier)):  # only what is new was recorded
        return same_agent and (same_task or not instructions)
    if not (set(before[-1:]) <= set(asked) and len(_replies(call)) > len(_replies(earlier))):
        return False
    # After an answer, the same messages may go to a guard or a title writer. An agent goes on.
    return _calls_tools(earlier) or bool(call.agent and same_agent and same_task)


def _hands_over(thread: Thread, newest: float) -> bool:
    """It ended by passing the request on, and then another began."""
    last = thread[-1]
    names = (call["name"] for message in last.outputs for call in message.get("tool_calls", ()))
    return last.span.end <= newest and any(map(_passes_on, names))


def _is_between(thread: Thread, loop: Thread) -> bool:
    """It ran while another conversation waited, as an agent that serves as a tool does."""
    return loop[0].span.end <= thread[0].span.start and thread[-1].span.end <= loop[-1].span.start


def _reads(thread: Thread, other: Thread) -> bool:
    """Whether it began after the other, and may have been given that one's answer."""
    if thread is other or thread[0].span.start < other[-1].span.end:
        return False
    prompt = " ".join(_words(str([unpacked(each["content"]) for each in thread[0].inputs])))
    words = _words(said(other[-1]) or "")[:40]  # a prompt may hold only part of it
    runs = [" ".join(words[n : n + 3]) for n in range(max(len(words) - 2, 1))]
    return not prompt or 2 * sum(run in prompt for run in runs) >= len(runs)


def _words(text: str) -> list[str]:
    """A line break parts words even where it is escaped."""
    return [word for word in _WORD.findall(text) if word]


def _calls_tools(call: Step) -> bool:
    return any("tool_calls" in message for message in call.outputs)


def _texts(call: Step, role: str) -> list[str]:
    return [message["content"] for message in call.inputs if message["role"] == role]


def _replies(call: Step) -> list[Message]:
    return [message for message in call.inputs if message["role"] in ("assistant", "tool")]
