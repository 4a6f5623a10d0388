import unittest

from timespans import format_span, parse_span


class TextTest(unittest.TestCase):
    def test_parses_several_units(self) -> None:
        self.assertEqual(parse_span("1h 30m"), 5400)

    def test_refuses_other_text(self) -> None:
        with self.assertRaises(ValueError):
            parse_span("1h or so")

    def test_formats_every_unit(self) -> None:
        self.assertEqual(format_span(90061), "1d 1h 1m 1s")

    def test_short_form_keeps_the_largest_unit(self) -> None:
        self.assertEqual(format_span(5400, short=True), "1h")
