import json
import unittest
from contextlib import closing
from http.client import HTTPConnection

from noteserver import serve


def get(target: str) -> tuple[int, object]:
    with serve({"todo": "water the plants"}) as port, closing(HTTPConnection("localhost", port)) as client:
        client.request("GET", target)
        response = client.getresponse()
        return response.status, json.load(response)


class ServerTest(unittest.TestCase):
    def test_lists_the_titles(self) -> None:
        self.assertEqual(get("/notes"), (200, ["todo"]))

    def test_returns_a_note(self) -> None:
        self.assertEqual(get("/notes/todo?fresh=1"), (200, {"title": "todo", "text": "water the plants"}))

    def test_an_unknown_note_is_not_found(self) -> None:
        self.assertEqual(get("/notes/other"), (404, {"error": "no such note"}))
