"""Finds what is worth remembering in a conversation."""

from kb.learn.extractors.candidate import Candidate
from kb.learn.extractors.model import ModelExtractor, is_configured
from kb.learn.extractors.replies import ExtractorError
from kb.learn.extractors.rules import RuleExtractor

__all__ = ["Candidate", "ExtractorError", "ModelExtractor", "RuleExtractor", "is_configured"]
