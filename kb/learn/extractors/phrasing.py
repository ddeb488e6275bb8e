"""The pieces of English that several kinds of rule look for. Each is matched against `Statement.plain`."""

import re

REASON = re.compile(
    r"\b(?:because|since|so that|so (?:we|it|they)|due to|otherwise|to (?:avoid|keep|reduce|prevent))\b"
)
COMPARISON = re.compile(r"\b(?:over|instead of|rather than|in favou?r of)\b|, not\b")
WIDE_SCOPE = re.compile(
    r"\b(?:in|for|from|inside|on|to|with) (?!th(?:is|at|ese|ose)\b|the\b|my\b|your\b|its\b|us\b)"
    r"(?:[\w-]+ ){0,2}(?:[\w-]+[^s\W]s|code|production|prod|main|master|X)\b"
)
SCOPE = r"(?:(?:in|for|on|when|whenever|before|after|as a|by|around|across) [^,]{2,60}, |here, )?"
POINTER = r"(?:it|that|this|these|those|them|they|me|my|him|her|so|there|anything|yours?|mine|one of|both|up(?=\W*$))"
_ORDINAL = r"(?:the )?(?:first|second|third|last|other|former|latter|option|plan|approach)\b"
UNNAMED = re.compile(rf"(?:{POINTER}\b|{_ORDINAL}(?: one| option| approach| \w\b|\W*$))")
SUBJECT_UNNAMED = re.compile(rf"(?:{POINTER}|i|you|he|she|someone|something|which|what|if|but)\b")
NO_ORDER = re.compile(
    r"(?!embed|shred)\w{2,}[^e]ed|\w{3,}ing|\w+[^s]s|mind|again|before|seen|saw|heard|thought|knew|know"
    r"|been|had|was|were|got|gotten"
    r"|did|done|made|found|felt|gonna|would|could|the|an?|in|on|at|so|too|really|even|quite|good|nice|happy|fun|glad"
    r"|great|here|there|something|forget|remember|seem|end|wanted|love|like|enjoy|hope|feel|understood|ran|wrote"
    r"|met|went|took|came|said|told|built|sent|kept|used|is|it|i|you|we|that|this|easy|be|get|have|look|talk|agree"
    r"|up|for|with|when|as|by|from|to|if|need|want|are|should|can|cannot|will|must"
)
# After "we", these tell what keeps happening to the team, not what it has resolved to do.
BEFALLS = re.compile(
    r"(?:receive|hit|see|reach|lose|notice|hear|find|miss|struggle|encounter|experience|suffer|crash|hang|manage to"
    r"|run (?:into|out)|wind up|time out|fail to|make it)\b"
)
