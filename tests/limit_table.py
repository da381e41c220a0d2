"""Each row of docs/limits.md, with the constant that enforces it."""

import csv
import pkgutil


def constant(name):
    return pkgutil.resolve_name(f"teachsim.{name}")


CONSTANTS = {
    "Any file: Size in MiB, also of a pipe or standard input": constant("files.source:MAX_FILE_BYTES") / 2**20,
    "A task with several outputs: Outputs": constant("cube.formats.task_file:MAX_OUTPUTS_TOGETHER"),
    "A task whose output is a class: Classes": constant("core.spaces:Classes.MOST"),
    "adder task: Bits in each number": constant("cube.tasks.adder:MAX_BITS"),
    "Any task: Input bits": constant("cube.functions.bits:MAX_INPUTS"),
    "PLA, .truth, AIGER, BLIF, .bench: Outputs": constant("cube.formats.function_file:MAX_OUTPUTS"),
    "PLA, DIMACS, BLIF, .bench: Characters in a line": constant("files.source:MAX_LINE_LENGTH"),
    "PLA: Cubes": constant("cube.formats.pla_syntax:MAX_CUBES"),
    ".truth: Input bits": constant("cube.formats.truth:MAX_TABLE_INPUTS"),
    "DIMACS: Clauses": constant("cube.formats.dimacs:MAX_CLAUSES"),
    "AIGER, BLIF, .bench: Gates, counting each row of a cover or 1 of a LUT": constant(
        "cube.formats.netlist:MAX_GATES"
    ),
    "BLIF, .bench: Inputs of those gates together": constant("cube.formats.netlist:MAX_GATE_INPUTS"),
    "CSV: Rows of values": constant("cube.formats.sheet:MAX_ROWS"),
    "CSV: Columns": constant("files.tables:MAX_COLUMNS"),
    "CSV: Characters in a cell": csv.field_size_limit(),
    "CSV: Rows up to and including the first row of values": constant("files.tables:MAX_TOP_ROWS"),
    "DOT: Edges": constant("sequences.formats.dot_syntax:MAX_EDGES"),
    "DOT: Names and values": constant("sequences.formats.dot_syntax:MAX_TOKENS"),
    "AT&T: Lines": constant("sequences.formats.att:MAX_LINES"),
    "Abbadingo, CSV of words: Words": constant("sequences.formats.word_file:MAX_LISTED_WORDS"),
    "Abbadingo, CSV of words: Symbols in all words": constant("sequences.formats.word_file:MAX_LISTED_SYMBOLS"),
    "Drawing of an automaton: Transitions": constant("sequences.formats.dot_writing:MAX_DRAWN_TRANSITIONS"),
    "Formula: Characters": constant("cube.functions.parsing:MAX_FORMULA_LENGTH"),
    "Formula: Nesting: brackets, negations and operators open at once": constant(
        "cube.functions.parsing:MAX_FORMULA_DEPTH"
    ),
    "Network: Layers": constant("models.dense:MAX_LAYERS"),
    ".npz, safetensors: Arrays": constant("files.tensors:MAX_TENSORS"),
    ".npz, safetensors: Weights": constant("models.dense:MAX_WEIGHTS"),
    ".npz: Size in MiB, unpacked": constant("files.tensors:MAX_FILE_BYTES") / 2**20,
    "Model JSON: Values, counted as commas and opening brackets": constant("models.model_json:MAX_JSON_VALUES"),
    "Model JSON: Characters in a number": constant("models.model_json:MAX_NUMBER_LENGTH"),
    "Model JSON: Bits in a layer's numbers, over their common denominator": constant("core.numbers:MAX_NUMBER_BITS"),
    "Logic problem: Rules": constant("logic.formats.problem_entries:MAX_RULES"),
    "Logic problem: Predicates, and words in one list": constant("logic.formats.problem_entries:MAX_PREDICATES"),
    "Logic problem: Nesting of JSON": constant("logic.formats.problems_json:MAX_NESTING"),
    "Logic problem, word list: Characters in a word": constant("logic.formats.problem_entries:MAX_WORD_LENGTH"),
    "Word list: Words": constant("logic.vocabulary:MAX_WORDS"),
    "Spec, sweep file: Digits in a whole number": constant("core.specs:MAX_DIGITS"),
    "Spec, sweep file: Specs that one range, or one key, stands for": constant("core.specs:MAX_EXPANSION"),
    "Spec, sweep file: Characters in those specs together": constant("core.specs:MAX_EXPANDED_LENGTH"),
    "Sweep: Cells: tasks times learners times teachers": constant("sweeps.sweeping:MAX_CELLS"),
    "Sweep: Seeds, each below 2^63": constant("sweeps.study:MAX_SEEDS"),
    "Sweep: Seconds in time_limit": constant("sweeps.study:MAX_SECONDS"),
    "Sweep file: Size in MiB": constant("sweeps.study:MAX_FILE_BYTES") / 2**20,
    "Sweep file: Parts of a dotted key": constant("sweeps.study:MAX_KEY_PARTS"),
    "Task on words: Symbols in the alphabet": constant("sequences.words:MAX_SYMBOLS"),
    "Task on words: Mean length of a geometric distribution": constant("sequences.distributions:MAX_MEAN_LENGTH"),
    "Task on words: max_length of an automaton": constant("sequences.domain:MAX_COUNTED_LENGTH"),
    "Task on words: Symbols in a drawn word, and max_length of a function": constant(
        "sequences.distributions:MAX_LENGTH"
    ),
    "Task on words: Symbols in a batch of drawn words": constant("sequences.distributions:MAX_DRAWN_SYMBOLS"),
    "random-dfa, random-mealy: States times symbols": constant(
        "sequences.tasks.random_machines:MAX_RANDOM_TRANSITIONS"
    ),
    "modular-arithmetic task: Modulus": constant("sequences.tasks.arithmetic:MAX_MODULUS"),
    "composition task: Depth": constant("sequences.tasks.composition:MAX_DEPTH"),
    "regex task: Characters, and parts with repeats written out": constant("sequences.tasks.regex:MAX_PATTERN_SIZE"),
    "regex task: States before minimising": constant("sequences.tasks.regex:MAX_PATTERN_STATES"),
    "regex task: Symbols": constant("sequences.tasks.regex:MAX_PATTERN_SYMBOLS"),
    "Proof on words: Reachable pairs of states times symbols": constant("sequences.proofs.product:MAX_PRODUCT"),
    "discrete-rnn, SignRnn: Reachable states, in a proof": constant("sequences.sign_rnn:MAX_STATES"),
    "transformer on words: Tokens in its context": constant("agents.neural.tokens.word_learners:MAX_CONTEXT"),
    "transformer on words: Reachable windows times symbols, in a proof": constant(
        "sequences.proofs.windows:MAX_WINDOW_STEPS"
    ),
    "transformer on words: Tokens of a training example, with no context": constant(
        "agents.neural.tokens.word_learners:MAX_ATTENDED"
    ),
    "Proof file: Size in MiB": constant("checker.reading:MAX_BYTES") / 2**20,
    "Proof file: Seconds of checking, unless --seconds says otherwise": constant("checker.reading:SECONDS"),
    "Proof file: Steps of arithmetic for one output, as estimated beforehand": constant("checker.reading:MAX_WORK"),
    "Proof file: Memory for the claim's numbers and formulas, in MiB, as estimated": constant(
        "checker.reading:MAX_KEPT"
    )
    >> 20,
    "Proof file: Gates of two inputs": constant("checker.gates:MAX_GATES"),
    "Proof file: Nodes and remembered results of one output's diagrams": constant("checker.diagrams:MAX_ENTRIES"),
    "Proof file: Bits in the common denominator of a layer": constant("checker.reading:MAX_NUMBER_BITS"),
    "Conformance tester: Symbols and resets for one hypothesis": constant("agents.teachers.conformance:MAX_COST"),
    "max_queries: Queries": constant("core.costly:MAX_QUERIES"),
    "Language model: Outputs that are scored": constant("models.language.prompts:MAX_CHOICES"),
    "Trial: Checkpoints": constant("loop.setup:MAX_CHECKPOINTS"),
    "Random DNF or Horn task: Terms or rules": constant("cube.tasks.boolean:MAX_TERMS"),
    "Random DNF or Horn task: Literals in all": constant("cube.tasks.boolean:MAX_LITERALS"),
    "Decision tree task: Depth of a random tree": constant("cube.tasks.trees:MAX_DEPTH"),
    "Decision tree task: Nodes of a given tree": constant("cube.tasks.trees:MAX_NODES"),
    "logic task: Predicates in a problem": constant("logic.limits:MAX_PREDICATES"),
    "logic task: Rules in a problem": constant("logic.limits:MAX_PREDICATES")
    * constant("logic.limits:RULES_PER_PREDICATE"),
    "logic task: Predicates in a rule's body": constant("logic.limits:MAX_BODY"),
    "finite-logic task: Predicates": constant("logic.tasks.finite:MAX_PREDICATES"),
    "finite-logic task: Problems": constant("logic.tasks.finite:MAX_SIZE"),
}


def limit(start):
    [number] = [number for name, number in CONSTANTS.items() if name.startswith(start)]
    return int(number)
