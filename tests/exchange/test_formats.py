"""The command line names the formats without importing their readers, so its lists are checked here."""

import re
from argparse import ArgumentParser

from kb.cli.exchange import define_export, define_import
from kb.exchange.exporting import EXPORT_FORMATS
from kb.exchange.importers.registry import FORMATS


def format_argument(define):
    define(parser := ArgumentParser())
    return next(action for action in parser._actions if action.dest == "format")


def test_the_help_of_import_names_every_format_and_no_other():
    listed = format_argument(define_import).help.partition(" (")[0]
    assert sorted(re.split(", | or ", listed)) == sorted(FORMATS)


def test_export_offers_every_format_and_no_other():
    assert sorted(format_argument(define_export).choices) == sorted(EXPORT_FORMATS)
