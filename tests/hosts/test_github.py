import pytest

from shipworthy.hosts import github
from shipworthy.hosts.github import GitHub, HostError
from tests.support.ci import TOKEN, commenting, reaching
from tests.support.servers import Answer, serve


@pytest.fixture(autouse=True)
def without_pauses(monkeypatch):
    monkeypatch.setattr(github, "PAUSES_S", (0, 0))


def client(server):
    return GitHub(server.url, "acme/app", TOKEN)


def test_it_needs_all_three_variables(monkeypatch):
    with serve(Answer(body={"number": 5})) as server:
        for name, value in reaching(server).items():
            assert GitHub.from_environment() is None
            monkeypatch.setenv(name, value)
        assert GitHub.from_environment().get("pulls/5") == {"number": 5}
    assert server.calls[0].path == "/repos/acme/app/pulls/5"
    assert server.calls[0].headers["Authorization"] == f"Bearer {TOKEN}"


def test_every_page_is_read():
    comments = [{"id": number} for number in range(250)]
    with commenting(comments) as server:
        assert client(server).pages("issues/5/comments") == comments
    assert server.count == 3


def test_a_failed_second_page_is_no_shorter_list():
    def script(call):
        link = {"Link": f'<{server.url}/more>; rel="next"'}
        return Answer(body=[{}], headers=link) if call.number == 1 else Answer(status=404)

    with serve(script) as server, pytest.raises(HostError, match="404"):
        client(server).pages("pulls/5/reviews")


@pytest.mark.parametrize(("status", "header"), [(200, "Link"), (302, "Location")])
def test_the_token_goes_to_no_other_host(status, header):
    with serve(Answer(body=[])) as other:
        value = f'<{other.url}/x>; rel="next"' if header == "Link" else other.url
        answer = Answer(status=status, body=[], headers={header: value})
        with serve(answer) as server, pytest.raises(HostError):
            client(server).pages("pulls/5/reviews")
    assert other.count == 0


@pytest.mark.parametrize(
    ("answer", "calls"),
    [
        (Answer(status=403, body=TOKEN), 1),
        (Answer(status=502, body=TOKEN), 3),
        (Answer(body=f"<html>{TOKEN}"), 1),
        (Answer(body={"message": TOKEN}), 1),
        (Answer(cut=True), 3),
    ],
)
def test_errors_are_bounded_and_quote_nothing(answer, calls):
    with serve(answer) as server, pytest.raises(HostError) as raised:
        client(server).pages("pulls/5/reviews")
    assert server.count == calls
    assert TOKEN not in str(raised.value)


def test_a_read_is_tried_again_but_a_post_is_not():
    with serve(lambda call: Answer(status=200 if call.number == 2 else 502, body={})) as server:
        assert client(server).get("pulls/5") == {}
        with pytest.raises(HostError):
            client(server).send("POST", "issues/5/comments", {})
    assert server.count == 3
