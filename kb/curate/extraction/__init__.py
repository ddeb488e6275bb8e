"""Finds what is worth remembering in a conversation."""

from kb.curate.extraction.candidate import Candidate
from kb.curate.extraction.model import ModelExtractor, is_configured
from kb.curate.extraction.replies import ExtractorError
from kb.curate.extraction.rules import RuleExtractor

__all__ = ["Candidate", "ExtractorError", "ModelExtractor", "RuleExtractor", "is_configured"]
