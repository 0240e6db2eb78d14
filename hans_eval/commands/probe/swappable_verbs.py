"""The verbs whose subject and object may trade places, and their forms.

A verb that is not listed is skipped, so a symmetric or light one (meet, touch, have, take) can never get in. Each has a
passive, and needs nothing after its object.
"""

import re
from typing import NamedTuple

_REGULAR = """
    abandon absorb accept access accuse acquire activate address adjust admire adopt advise affect alert allocate alter
    amend analyse analyze annoy answer appoint approve arrange arrest assemble assess assist attack attend attract audit
    authorize avoid bake blame block board borrow brush bury calculate call cancel capture carry carve cause celebrate
    challenge change charge chase check chew cite claim clean clear climb close coach collect compile complete compute
    conduct configure confirm conquer construct consume convert convince cook copy correct cover create criticize damage
    decorate defeat defend define delay delete deliver demand demonstrate describe design destroy detect determine
    develop direct disable discard discover discuss dismiss display distribute document dominate donate download earn
    edit elect eliminate employ enable encourage endorse enforce enhance enjoy enter entertain establish evaluate
    examine exclude execute expand explain explore export extend extract fetch fill film finance finish fix fold follow
    fund generate govern guard guide handle harm help highlight hire host identify ignore illustrate implement import
    improve indicate influence inform inherit initialize inspect inspire install insure interpret interrupt interview
    introduce invade invent investigate invite invoke issue kick kill launch lick lift limit list load lock love
    maintain manage manufacture mark measure mention modify monitor mow notice notify obtain occupy open operate order
    organize own paint parse perform photograph pick praise precede predict prepare present preserve print process
    produce promote propose protect provide publish pull punch punish purchase push raise receive recognize recommend
    record recruit reduce regulate reject release remove repair replace report represent request require rescue resolve
    restore restrict retain retrieve return reveal review revise ruin rule save search select serve sign solve specify
    sponsor store strengthen study suggest supervise supply support surprise surround survey tackle test thank threaten
    tow track train translate treat trigger undermine update upload use validate verify view visit warn wash watch
    weaken welcome
"""
# With the past tense, and the participle if that differs.
_OTHERS = """
    beat/beat/beaten bite/bit/bitten break/broke/broken bring/brought build/built buy/bought catch/caught
    choose/chose/chosen chop/chopped control/controlled cut/cut dig/dug drag/dragged draw/drew/drawn drink/drank/drunk
    drive/drove/driven drop/dropped eat/ate/eaten feed/fed find/found fly/flew/flown forget/forgot/forgotten
    grab/grabbed hear/heard hide/hid/hidden hold/held lead/led lose/lost omit/omitted override/overrode/overridden
    oversee/oversaw/overseen overwrite/overwrote/overwritten pay/paid permit/permitted pet/petted plan/planned read/read
    ride/rode/ridden scan/scanned see/saw/seen sell/sold send/sent shoot/shot sing/sang/sung skip/skipped
    steal/stole/stolen stir/stirred stop/stopped submit/submitted sweep/swept swing/swung teach/taught
    throw/threw/thrown wear/wore/worn win/won write/wrote/written
"""
_DOUBLED_ONLY_IN_GERUND = ("cut", "dig", "win", "forget")


class Verb(NamedTuple):
    base: str
    past: str
    participle: str

    @property
    def third_person(self) -> str:
        if re.search("(s|sh|ch|x|z)$", self.base):
            return self.base + "es"
        return re.sub("(?<=[^aeiou])y$", "ie", self.base) + "s"

    @property
    def gerund(self) -> str:
        is_doubled = self.participle.startswith(self.base + self.base[-1]) or self.base in _DOUBLED_ONLY_IN_GERUND
        return (self.base + self.base[-1] if is_doubled else re.sub("(?<!e)e$", "", self.base)) + "ing"


def _regular(base: str) -> Verb:
    past = re.sub("(?<=[^aeiou])y$", "i", base).removesuffix("e") + "ed"
    return Verb(base, past, past)


def _listed(forms: str) -> Verb:
    base, past, *participle = forms.split("/")
    return Verb(base, past, participle[0] if participle else past)


VERBS = {verb.base: verb for verb in (*map(_regular, _REGULAR.split()), *map(_listed, _OTHERS.split()))}
