"""The wording that makes no claim: remarks, frames and citations. It is English, and letter case is ignored.

A change here, or anywhere in this layer, changes verdicts, and needs a new `METHOD_VERSION` in by_sentence.py.
"""

import re

from hans_eval.grounding.markdown_blocks import LINK_END, LINK_START


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# What a model was given to read. A policy or a report is that too, but can itself do things, such as cover floods.
_TEXT = _any("context doc document documentation passage text source information info excerpt snippet article") + "s?"
_TEXT = rf"(?:{_TEXT}|materials?|data|content|results|details|knowledge base)\b"
_PAPER = _any(
    "polic(?:y|ie) guide guideline manual handbook faq term condition report record rule table note page website "
    "agreement contract listing description instruction specification section file schedule notice"
)
_NUMBERS = r" #?\[?\d{1,2}\]?(?:(?:,| and|, and| &) (?:passage )?\[?\d{1,2}\]?)*"
_GIVEN = _any("provided given shared supplied above available retrieved sent found")
_AFTER_A_SOURCE = (
    rf"(?:{_NUMBERS})?(?: (?:that )?(?:you(?:'ve| have)? |I (?:was |have been )?)?{_GIVEN}(?: to me| with me)?"
    r"| you gave me| I have(?: access to)?| I can see)?"
)
_SOURCE = rf"(?:[\w'-]+ ){{0,4}}?(?:{_TEXT}|{_PAPER}s?\b){_AFTER_A_SOURCE}(?: in (?:\w+ ){{0,3}}?{_TEXT})?"
_WHICH = _any(f"{_GIVEN} two three first second third other source search reference news")
_THE_TEXT = rf"(?:(?:the|these|this|those|your|all|both) )?(?:{_WHICH} ){{0,2}}{_TEXT}{_AFTER_A_SOURCE}"
_THE_PASSAGE = rf"(?:(?:the|these|this) (?:{_WHICH} )?(?:passage|article|excerpt)s?\b|{_TEXT}{_NUMBERS})"
_NOT = r"(?:(?:do|does|did|is|are|was|were|could|am|have|has)(?: not|n't)|can(?:not|'t| not)|'m not)"
_ADVERB = r"(?: \w+ly| also| both| further| seem to| appear to)?"
_TOLD = _any(
    "stated mentioned noted described outlined specified indicated explained listed shown detailed provided "
    "discussed suggested given addressed covered included found available clear answered determined"
)
_SAY = _any("state say mention note indicate explain suggest show specif(?:y|ie) confirm add clarif(?:y|ie)")
_TELL = _any("mention say specify state discuss indicate clarify explain address describe answer talk tell")
_FACTS = r"(?: [\w-]+){0,3}? (?:information|details?|answer|instructions|mention|indication)\b"

_CLAUSE = r"(?:(?!\b(?:but|and|though|although)\b)[^,;:\u2014]){0,120}"
_FELT = _any("frustrating annoying stressful upsetting worrying disappointing confusing exciting great wonderful shame")
_HELP = _any("take check dig search find look help answer point guide clarify need")
_KNOW = _any("find see know guess help answer tell say confirm locate sure speculate information details? access")
_WHAT_WAS_GIVEN = rf"(?:(?:provided|given|retrieved|supplied) {_TEXT}|{_TEXT} (?:I|you|provided|given)\b|the context\b)"

# A sentence that starts like this makes no claim, unless a fact is found in the rest of it.
REMARKS = {
    "greeting": (
        r"(?:hello|hi|hey|greetings|good (?:morning|afternoon|evening)|welcome|dear)(?: \w+)?\W*$",
        r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|got it|understood|no problem|no worries|"
        r"great|perfect|well|good news|you're welcome|cheers|best(?: wishes)?|(?:best |kind )?regards)\W*$",
        r"(?:(?:that's|that is|what) an? )?(?:\w+ )?(?:great|good|excellent|interesting|fair) question",
        r"(?:many )?(?:thanks|thank you)\b(?! to\b)|(?:I'm |I am |we're |so |very |really )*sorry\b",
        r"(?:I |we )?apologi[sz]e\b|(?:my )?apologies|I (?:\w+ly )?(?:understand|appreciate|see)(?: you| how|\W*$)",
        r"(?:I |we )?hope (?:this|that|you|it|the)|hopefully (?:this|that)|good luck|safe travels|take care\W*$",
        r"have an? \w+ (?:day|trip|evening|weekend|time|stay|one|workout|visit)|happy \w+ing\W*$",
        r"enjoy(?: (?:your|the) \w+)?\W*$|that's (?:it|all)\W*$",
        rf"(?:that|this|how|what)(?:'s| is| sounds| must be| must have been| a)?(?: \w+ly| so| very| a)* {_FELT}\W*$",
        r"I(?:'m| am)(?: \w+ly| so| very)* (?:sorry|glad|happy|here)\b(?! to (?:say|confirm|tell|report|share|let))",
        r"I (?:can )?(?:\w+ly )?(?:understand|know|realize|imagine) (?:this|that|it) (?:can|must|may|is)\b",
    ),
    "offer": (
        r"(?:please |just |do )?(?:let (?:me|us) know|feel free to (?:ask|reach|contact|let|get)|do"
        r"(?: not|n't) hesitate)",
        r"(?:if|should) (?:you|there)\b.*\b(?:let (?:me|us) know|feel free|hesitate|just ask|reach out|I can|I'm here|"
        r"happy to|glad to)",
        r"(?:(?:I|we)(?:'m| am|'re| are|'d be| would be|'ll be) )?(?:always |more than )?(?:happy|glad|here) "
        r"(?:to (?:help|assist|answer|explain|clarify)|I could|you asked|if you)",
        r"I can(?: \w+ly| also)? (?:help|assist|explain|look)|I(?:'ll| will) "
        r"(?:do my best|try|explain|walk|summari[sz]e)",
        r"(?:happy|glad) to (?!say|confirm|tell|report|share|let)|I(?:'ll|'d| will| can)(?: be)? (?:glad|happ)",
        rf"I(?:'ll| will| can|'d)(?: \w+ly| also| then)? {_HELP}\b|I(?:'ve| have)? (?:looked|checked|searched)\b",
        rf"{_CLAUSE}\b(?:best (?:bet|option|way)|best to|worth|try)"
        rf"{_CLAUSE}\b(?:check with|contact|ask|reach)(?:ing)?\b",
        rf"{_CLAUSE}\b(?:check with|contact|ask|call|reach out to)(?:ing)? {_CLAUSE}\bdirectly\W*$",
        r"let(?: me|'s) (?:check|look|see|explain|break|help|walk|take a look|go through|dive|summari[sz]e|find)",
        r"(?:I(?:'d| would)? (?:recommend|suggest)|you (?:may|might) (?:want|need|wish) to) (?:that you )?"
        r"(?:contact|check|consult|reach|ask|refer)",
        r"(?=.*\bfor (?:more|further|additional|full|the (?:most|latest)) [\w -]*(?:information|details|help|advice))"
        r".*\b(?:contact|consult|refer|see|check|visit)\b",
    ),
    "refusal": (
        rf"(?:I|we) ?{_NOT}{_ADVERB} (?:know|find|found|locate|answer|determine|say|tell|be sure|sure|certain)\b",
        rf"I ?{_NOT}{_ADVERB} (?:have|see|provide|give|help|assist|able|confirm|verify)\b|I (?:have|found|see) no\b",
        r"(?:I(?:'m| am| was) |we are |it is )?(?:unable|not able) to "
        r"(?:answer|find|provide|determine|help|say|give|locate)",
        rf"(?:{_SOURCE}|it|they) (?:{_NOT}{_ADVERB} {_TELL}\b|says? nothing|(?:is|are) silent)",
        rf"(?:{_SOURCE}|it|they) (?:{_NOT}{_ADVERB} \w+|\w+ no|lacks?){_FACTS}",
        rf"{_THE_TEXT} (?:do|does|did)(?: not|n't){_ADVERB} (?:provide|contain|cover|list|give|include)\b",
        rf"{_THE_PASSAGE} {_NOT}|(?:none of|neither of|nothing in) {_THE_TEXT}",
        rf"(?:there(?: is|'s| are| was| isn't| aren't) )?(?:no|not enough|insufficient|not|any|enough){_FACTS}"
        rf"(?: (?:is |was |are )?(?:about|on|regarding|in|of|to|as|{_TOLD})\b|\W*$)",
        rf"[^,;]*\b(?:{_NOT}|not|none){_ADVERB} (?:be )?(?:mentioned|specified|stated|{_TOLD} "
        rf"(?:in|from|by) {_THE_TEXT})",
        r"it(?: is|'s| isn't) (?:not possible|impossible|not clear|unclear|difficult|hard)"
        r"(?: to (?:say|tell|answer|determine|provide|know)| from| whether| if)|it cannot be determined",
        rf"{_CLAUSE}\bI\b{_CLAUSE}(?:\bnot|n't|\bunable to|\bcannot) {_CLAUSE}\b{_KNOW}\b",
        rf"(?={_CLAUSE}(?:\bnot|n't|\bno|\bnothing|\boutside|\bbeyond)\b){_CLAUSE}\b{_WHAT_WAS_GIVEN}",
        r"(?:je suis d.sol.|je ne (?:trouve|sais|peux) pas|lo siento|no (?:encuentro|tengo|puedo)|es tut mir leid)",
        rf"{_NOT} (?:able to )?(?:find|locate|see) (?:any|it|that)",
        r"(?:unknown|n/a|no answer|not (?:found|sure))\W*$",
    ),
    "lead-in": (
        r"(?:here|below|(?:the )?following)(?:'s| is| are)\b|the answer to .* is\W*$|to answer your question\W*$",
    ),
    "source list": (r"(?:sources?|references?|citations?|see also)(?: used)?(?::|$)", r"https?://\S+$|\[\^?[\w-]+\]:"),
}
# These come off the start of a sentence, one after another.
FRAMES = (
    rf"(?:according to|based (?:\w+ly )?on|(?:as )?per|going by|looking at|from|as {_TOLD} "
    rf"(?:in|by|on)) {_SOURCE} ?[,:]",
    rf"(?:according to|based on|(?:as )?per) {_SOURCE}(?= (?:the|a|an|you|it|there|we)\b)|in {_THE_TEXT},",
    r"(?:based on|from|according to) what (?:I|you)\b[^,]{1,60},|as far as I can (?:tell|see)[^,]{0,40},",
    rf"(?:{_THE_TEXT}|the {_PAPER}|it){_ADVERB} (?:{_SAY}s?|points? out|makes? (?:it )?clear|emphasi[sz]es?) that\b",
    rf"(?:after |having )?(?:look|check|review|read)(?:ed|ing)(?: at| through| over)? {_SOURCE},",
    r"(?:oh|ah|hmm+|wow|oops)(?: no| dear)?[,!]",
    r"(?![\U0001f6ab\U0001f44e])[\U0001f300-\U0001faff\u2705\u2728]\ufe0f?",  # an emoji, unless it says no
    rf"(?:{_SOURCE}){_ADVERB} {_SAY}s?(?: that\b|:)|{_THE_TEXT}{_ADVERB} {_SAY}s?(?= "
    r"(?:the|a|an|you|it|there|we|all)\b)",
    rf"{_THE_PASSAGE}(?::|{_ADVERB} (?:provides?{_FACTS}(?: on| about| for|,)|(?!does|has|was|is)\w+s\b"
    r"(?: that\b| on\b| by\b)?))",
    r"it(?: is|'s)(?: also)? (?:important|worth|good|useful) (?:to )?"
    r"(?:not|mention|remember|know|keep in mind)\w* that",
    r"(?:please |also |just )*(?:note|keep in mind|bear in mind|remember|be aware|be advised)(?: that|[,:])",
    r"it (?:should be noted|is (?:stated|mentioned|noted)|appears|seems|looks)(?: that| like)|did you know(?: that)?",
    r"(?:I|we) (?:can (?:confirm|see|tell you|say|conclude)|found|see|think|believe) that|I'm afraid(?: that)?",
    r"(?:(?:I'm |I am )?sorry|I apologi[sz]e),|(?:I'm |I am )?(?:happy|glad|sorry) to (?:say|confirm|tell you)"
    r"(?: that)?",
    r"(?:the )?(?:short |final |quick )?answer(?: to (?:your|the) question)?(?: is(?: that\b|:|\b)|:)",
    r"to answer your question[,:]|here(?:'s| is| are) [^:]*:",
    r"(?:step \d+|summary|tl;? ?dr|important|tip|a|response|good news|bottom line|update)(?::| [-\u2013\u2014])",
    r"(?:in (?:summary|short|conclusion|brief|addition|general|other words|fact|contrast)|overall|however|also|"
    r"additionally|furthermore|moreover|thus|so|unfortunately|fortunately|sadly|first(?:ly)?|second(?:ly)?|next|"
    r"lastly|finally|to (?:summari[sz]e|sum up|clarify|be clear)|for (?:example|instance|reference)|that said|"
    r"on the other hand|specifically|similarly|alternatively|basically|actually|by the way|just so you know|fyi|plus|"
    r"good news|sure(?: thing)?|certainly|of course|absolutely|okay|ok|well|hello|hi(?: there)?|"
    r"(?:great|good) question|"
    r"without (?:more|further|additional) \w+)(?:,| ?[\u2013\u2014]| - )|(?:but|and|therefore)\b",
)
# And these come off wherever they stand.
ASIDES = (
    rf",? \(?(?:according to|based on|as per|per(?= the)|as {_TOLD} (?:in|by|on)) {_SOURCE}\)?(?:,|(?=\W*$))",
    rf"(?: as)?(?: {_TOLD})? in {_TEXT}{_NUMBERS}(?=\W)",
)

_LINK = f"{LINK_START}[^{LINK_END}]*{LINK_END}"
_CITED = _any(r"passage source src doc document ref reference context chunk section page pp?\. cite citation") + "s?"
_AUTHOR = r"(?-i:[A-Z])[\w'-]+"
_AUTHORS = rf"{_AUTHOR}(?: et al\.?,?|(?:,| and| &) {_AUTHOR},?|,) (?:19|20)\d\d[a-z]?(?:, pp?\. ?[\d-]+)?"
_FILE = r"[\w /-]{1,80}\.(?:pdf|docx?|txt|md|html?|csv|json|xlsx?)\b"
_POINTER = rf"{_CITED}[ _-]?(?:#?\d|:|[A-Z]\b|id\b)|\u00a7|{_FILE}|https?://"
CITATIONS = (
    rf"[(\[](?:see |cf\. |from |per |in )?(?:{_POINTER})[^()\[\]]{{0,200}}[)\]]",
    rf"\((?:see )?{_AUTHORS}(?:; {_AUTHORS})*\)|\((?:see )?{_LINK}(?:[,;] {_LINK})*\)|\(see [^()]{{1,60}}\)",
    rf"{LINK_START}\W?(?:\d{{1,3}}|{_CITED}\W*\d*)\W?{LINK_END}|(?<=[.!?]) ?(?:{_LINK} ?)+$",
    r"\u3010[^\u3011]{0,200}\u3011|\[\^[\w-]+\^?\](?!:)|\[(?:[a-z]{1,8}[-_]?\d{1,3}(?:, ?)?)+\]",
    r"<sup>[^<]{0,20}</sup>|</?cite\b[^>]*>|(?:(?<=[.,;])|(?<=[a-z]{3}))[\u00b9\u00b2\u00b3\u2070-\u2079]+",
    # A number in brackets is a fact where the sentence needs it, as in "The dose is [200] mg".
    r"(?<!\b(?:is|of|to|in) )(?<!\bare )(?:\[\[?\d{1,3}(?:(?:, ?|[-\u2013])\d{1,3})*\]?\])+"
    r"(?=\s*(?:[.,;:!?)\[]|$|(?-i:[A-Z][a-z])|(?:and|but|or|while|so|is|are|has|which|with|as)\b))",
)
_THINK = _any("think thinking thought reasoning")
THINKING = rf"(?s:.*[<\[]/{_THINK}[>\]]|\s*[<\[]{_THINK}[>\]].*)"
# A heading or a lead-in with such a word changes what its items say.
TURNS = (
    r"\b(?:no|not|never|cannot|none|nor|neither|without|exclu\w+|except\w*|prohibited|forbidden|banned|avoid|"
    r"ineligible|unavailable|unsupported|myths?)\b|n['\u2019]ts?\b"
)
# A lead-in with such a word only points to its items.
POINTS_ON = r"\b(?:here|below|following|follows?|these)\b"
# A sentence that takes back the one before it.
RETRACTS = r"(?:however, |but )?(?:this|that|it) (?:is|was) (?:no longer|not (?:true|so|the case)|false|wrong|a myth)"
PRONOUN = r"(?:he|she|it|they|his|her|its|their|this|these|those|that)\b"


def compiled(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)
