import pytest

ERROR = "LOG:  could not bind IPv4 address 127.0.0.1: Address already in use"


@pytest.mark.parametrize("marks", ["''", "‘’", "«»", "**", "  "])
def test_a_cure_may_quote_its_error_in_any_way(guided, marks):
    opening, closing = marks
    guided.base.save(f"If pg_ctl says {opening}could not bind IPv4 address{closing}, stop the brew postgres service")
    assert "brew postgres" in guided.told(command="pg_ctl start", error=ERROR)


def test_the_words_that_many_errors_share_are_no_quotation(guided):
    guided.base.save("The designers could not connect to the projector in the blue room, so bring an adapter")
    assert guided.told(command="psql", error="psql: error: could not connect to server on socket 5432") == ""
