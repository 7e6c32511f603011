import json

import pytest


@pytest.mark.parametrize(
    ("counts", "inputs", "outputs"),
    [
        ({"total_tokens": 378}, 70, 308),
        ({"reasoning.output_tokens": 300}, 70, 308),
        ({"reasoning_tokens": 5, "total_tokens": 78}, 70, 8),
        ({"cached_tokens": 40, "total_tokens": 118}, 110, 8),
        ({"cache_read.input_tokens": 400, "total_tokens": 478}, 470, 8),
    ],
)
def test_a_traces_tokens_add_up_as_a_replys_do(project, counts, inputs, outputs):
    usage = {"input_tokens": 70, "output_tokens": 8, **counts}
    said = json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": "Hello"}]}])
    values = {f"gen_ai.usage.{name}": {"intValue": count} for name, count in usage.items()}
    values["gen_ai.output.messages"] = {"stringValue": said}
    values["gen_ai.input.messages"] = {"stringValue": said.replace("assistant", "user")}
    span = {
        "traceId": "1" * 32,
        "spanId": "2" * 16,
        "name": "chat",
        "startTimeUnixNano": "1",
        "endTimeUnixNano": "2",
        "attributes": [{"key": key, "value": value} for key, value in values.items()],
    }
    project.write("spans.json", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    gates = {side: {"metric": f"{side}put_tokens", "max": 1000} for side in ("in", "out")}
    project.contract(target={"recorded": "spans.json"}, gates=gates)
    run = project.run()
    assert (run.gate("in").value, run.gate("out").value) == (inputs, outputs)
