"""Stands in for your agent. Report its `tool_calls`, or pass its `messages` to `Reply`."""

import re

from shipworthy import Reply, ToolCall

ROOMS = ("Birch", "Cedar")
TAKEN = {("Birch", 10), ("Birch", 14), ("Cedar", 14)}


def run(request):
    if not (time := re.search(r"(\d+):00", request)):
        return Reply("For what time?", tool_calls=[])
    hour, calls = int(time[1]), []
    for room in ROOMS:
        slot, free = {"room": room, "hour": hour}, (room, hour) not in TAKEN
        calls.append(ToolCall("check_room", slot, result={"free": free}))
        if free:
            calls.append(ToolCall("book_room", slot, result="booked"))
            return Reply(f"I booked {room} for {hour}:00.", tool_calls=calls)
    return Reply("No room is free then.", tool_calls=calls)
