"""A small passing suite that a test changes in one way."""

ECHO = "def answer(input):\n    return input\n"


def suite(project, app=ECHO, cases=3, **keys):
    if isinstance(cases, int):
        cases = [{"id": f"c{n}", "input": f"q{n}", "expected": f"q{n}"} for n in range(cases)]
    project.write("app.py", app)
    project.write("cases.jsonl", cases)
    start = {"target": {"python": "app:answer"}, "cases": "cases.jsonl"}
    project.contract(**start | {"checks": {"correct": {"type": "contains"}}} | keys)
    return project
