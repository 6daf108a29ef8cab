"""The embedded judge's words.

Written by a language model from general English about hands, kitchens and workshops. Entries between commas mean the
same; a verb may stand in several groups. VERBS and NOUNS were never adjusted to a data set. The lists after them were
written with the captions in view on which docs/egoactionbench.md measures the judge.
"""

# Verbs of one meaning, under the protocol's motion class that they usually imply.
VERBS = {
    "reach": (
        "reach, approach, extend, stretch, move toward, move towards",
        "grab, grasp, grip, clasp, seize, catch, pinch, take",
        "search, look for, rummage, find",
    ),
    "static": (
        "hold, grip, grasp, clasp, clutch, carry, support, steady, stabilize, stabilise, secure, keep, brace",
        "touch, feel, contact, rest",
        "check, inspect, examine, look, read, test",
    ),
    "lift": (
        "take, pick, pick up, grab, get, fetch, retrieve, collect, gather, take up, take out, get out, pull out",
        "lift, raise, pick up, lift up, elevate, hoist",
        "remove, take out, take off, pull out, pull off, extract, detach, unplug, disconnect",
        "scoop, spoon, ladle, dig",
        "hang, hang up, hook, drape",
    ),
    "lower": (
        "put, place, set, lay, put down, set down, lay down, put back, put away, leave, return, replace, position, "
        "deposit, store, lower, drop, stack",
        "release, let go, drop",
        "insert, put in, put into, put inside, place in, place into, push in, fit, plug, plug in, load, slot",
        "throw, throw away, throw out, toss, discard, dispose, bin, dump",
        "dip, dunk, soak, submerge, immerse",
    ),
    "translate": (
        "move, shift, transfer, slide, relocate, bring, carry, reposition, pass, hand",
        "pull, drag, draw, tug",
        "push, shove, nudge",
        "withdraw, retract, move away, pull back, move back",
        "open, uncover, unwrap, unzip, unseal, uncap, unscrew, unlock",
        "close, shut, seal, zip, cover, cap",
        "adjust, arrange, rearrange, align, straighten, reposition, tidy, organize, organise, sort, change",
        "peel, skin, strip, pare, shell",
        "tear, rip, break, snap, crack, split, separate, divide, pull apart",
        "attach, connect, fasten, fix, assemble, mount, join, clip",
        "spread, apply, smear, coat, butter, paint",
        "add, put in, put into",
        "serve, dish, plate up",
        "wear, put on",
        "measure, weigh",
        "eat, taste, bite, drink, sip",
        "write, draw, mark",
    ),
    "rotate": (
        "turn, rotate, twist, spin, swivel",
        "flip, turn over, invert, turn, overturn",
        "pour, tip, tilt, drizzle, decant, pour out, empty",
        "drain, strain, sieve, sift, filter",
        "fill, refill, fill up, top up",
        "screw, tighten",
        "unscrew, loosen",
        "fold, bend, crease",
        "unfold, unroll, spread out",
        "wrap, roll up, wind, coil, roll",
        "tie, knot",
    ),
    "press": (
        "press, push, push down, tap, click, type, poke",
        "squeeze, wring, squash, crush, compress, mash, squirt",
        "flatten, smooth, pat, roll out",
        "turn on, switch on, start, activate, power on, light, ignite",
        "turn off, switch off, shut off, stop, deactivate, power off",
        "stab, pierce, prick, puncture",
    ),
    "oscillate": (
        "cut, slice, chop, dice, mince, trim, snip, carve, saw, halve, cut off, cut up",
        "wash, rinse, clean, scrub, lather, soap, sponge, wash up",
        "wipe, clean, rub, polish, mop, dust",
        "dry, wipe, towel, blot",
        "stir, mix, whisk, beat, blend, combine, swirl",
        "shake, jiggle, wave, shake off",
        "sprinkle, season, scatter",
        "scrape, scratch, scrape off",
        "grate, shred, grind, zest",
        "knead, massage",
        "brush, sweep",
        "hit, knock, strike, hammer",
        "cook, fry, saute, boil, heat",
    ),
}

NOUNS = (
    "tap, faucet",
    "fridge, refrigerator",
    "cupboard, cabinet, closet, pantry",
    "hob, stove, stovetop, cooktop, burner, cooker",
    "counter, countertop, worktop, surface, workbench, bench",
    "table, desk",
    "sink, basin",
    "bin, trash can, garbage can, dustbin, wastebasket",
    "rubbish, trash, garbage, waste",
    "pan, skillet, frypan, frying pan, wok, saucepan",
    "pot, saucepan, casserole",
    "plate, dish, saucer, platter",
    "cup, mug, teacup",
    "glass, tumbler",
    "knife, cleaver, blade",
    "scissors, shears",
    "spoon, teaspoon, tablespoon",
    "spatula, turner",
    "cutlery, silverware, utensil, flatware",
    "colander, strainer, sieve",
    "board, chopping board, cutting board",
    "lid, cover, cap",
    "container, tub, tupperware",
    "box, carton",
    "can, tin",
    "jug, pitcher",
    "bag, sack, pouch",
    "package, packet, pack, packaging, wrapper, wrapping",
    "cling film, clingfilm, plastic wrap",
    "cloth, rag, towel, dishcloth, tea towel",
    "napkin, tissue, paper towel, kitchen roll, kitchen paper",
    "sponge, scourer, scrubber",
    "soap, detergent, washing up liquid, washing liquid, dish soap",
    "rack, drainer, drying rack",
    "tray, baking sheet",
    "glove, mitt",
    "button, switch",
    "knob, dial",
    "phone, smartphone, cellphone, mobile",
    "laptop, computer",
    "cable, cord, wire",
    "rope, string, twine, thread",
    "wrench, spanner",
    "brush, paintbrush",
    "wood, timber, plank",
    "clothes, clothing, garment, laundry",
    "trousers, pants",
    "sofa, couch",
    "aubergine, eggplant",
    "courgette, zucchini",
    "coriander, cilantro",
    "scallion, spring onion, green onion",
    "prawn, shrimp",
    "pumpkin, squash",
    "pasta, spaghetti, noodle",
    "bread, loaf, toast",
    "biscuit, cookie",
    "yoghurt, yogurt",
    "vegetable, veg, veggie",
    "spice, seasoning",
)

# Forms for which the lemmatiser gives another word's lemma, or none.
LEMMAS = {"shook": "shake", "broke": "break", "bent": "bend", "ground": "grind", "wound": "wind", "left": "leave"}
LEMMAS |= {"felt": "feel", "lay": "lay", "saw": "saw", "lower": "lower", "dice": "dice"}


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Only these are tools after "with": a jar with a lid, or a pot filled with water, has none.
IMPLEMENTS = _set(
    "knife scissors spoon fork chopsticks spatula ladle scoop tongs whisk peeler grater masher cutter slicer opener "
    "colander cutlery mixer blender grinder pestle pin skewer stick funnel cloth napkin paper sponge wipe brush "
    "toothbrush broom mop duster squeegee scraper vacuum glove screwdriver wrench key hammer mallet pliers tweezers "
    "drill saw chisel file sander sandpaper clamp trowel shovel spade rake hoe axe hose roller iron needle gun torch "
    "lighter pen pencil marker crayon chalk eraser ruler tape stapler razor comb pipette syringe tool"
)
# Words that say which part, size, colour or state, and not which thing.
QUALIFIERS = _set(
    "piece pieces chunk chunks bit bits part parts slice slices half portion side edge end top bottom rest middle "
    "centre center corner tip interior surface contents door handle stack pile pair bunch handful "
    "small large big little red green blue yellow black white brown grey gray pink purple wooden plastic metal "
    "cut chopped sliced empty full dirty clean dry open closed shut steady flat tight close first second left right"
)
DETERMINERS = _set("a an the this that these those some any another each both its their his her my our your")
FILLERS = _set(
    "it them itself himself herself more other one two three four five several still again now also just here there "
    "together aside forward forwards backward backwards upward upwards downward downwards sideways upright "
    "clockwise counterclockwise anticlockwise once twice well"
)
PARTICLES = _set("up down on off out in into inside away back over apart toward towards for go")
PREPOSITIONS = _set(
    "of on onto in into inside from to toward towards at under over off out with using by for near beside next behind "
    "between above below beneath underneath against through across along around within outside upon"
)
CONJUNCTIONS = _set(", and or but then while whilst before after")
# After a noun, these start a clause that only describes it, as in "the bottle you are holding".
RELATIVES = _set(
    "that which who where until so as when i you he she we they is are was were has containing holding wearing sitting "
    "lying standing resting hanging held filled covered located placed made used"
)
SUBJECTS = _set(
    "i you he she we they someone somebody person people man men woman women boy girl child lady guy wearer user "
    "operator worker participant subject chef cook robot hand hands arm arms "
    "finger fingers index thumb palm wrist left"
)
FORMS_OF_BE = _set("am is are was were be been being")
AUXILIARIES = FORMS_OF_BE | _set(
    "has have had do does did will would shall should can could may might must see seen shows shown "
    "continue continues continued continuing begin begins began begun beginning"
)
# These are auxiliaries only before another verb: "starts to cut" and "keeps stirring", but "starts the mixer".
CATENATIVES = _set("start keep stop finish go try attempt proceed prepare seem appear about")
