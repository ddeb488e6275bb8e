"""Reads conversations as a stream of turns, whatever program saved them."""

from kb.learn.transcripts.transcript import Transcript

__all__ = ["Transcript"]
