"""Random tasks and models on words. Most pairs are equal, or differ in a single output."""

import itertools

from proof_cases.meaning import machine, runner
from proof_cases.on_bits import numbers
from teachsim import InputError
from teachsim.models.model_json import model_from_json
from teachsim.sequences import WordTask
from teachsim.sequences.tasks.listed import ListedWords

OUTPUTS = {"dfa": [0, 1], "moore": [0, 2, 7], "mealy": ["x", "y", "3"]}


def automaton(rng, kind, alphabet):
    n = rng.randint(1, 4)
    outputs = [rng.choices(OUTPUTS[kind], k=len(alphabet)) for _ in range(n)]
    return {
        "automaton": kind,
        "alphabet": alphabet,
        "transitions": [rng.choices(range(n), k=len(alphabet)) for _ in range(n)],
        "outputs": outputs if kind == "mealy" else [row[0] for row in outputs],
    }


def sign_rnn(rng, kind, alphabet):
    style, signs, width, n = (
        rng.choice(["integers", "floats"]),
        rng.randint(1, 2),
        rng.randint(1, 3),
        len(OUTPUTS[kind]),
    )
    shapes = {"embedding": (len(alphabet) + 1, width), "recurrent": (signs, width), "to_state": (width, signs)}
    shapes |= {"state_bias": (signs,), "to_output": (width, n), "output_bias": (n,)}
    weights = {name: numbers(rng, style, *shape) for name, shape in shapes.items()}
    return {"sign_rnn": kind, "alphabet": alphabet, "outputs": OUTPUTS[kind], **weights}


def unrolled(rng, source, kind, alphabet):
    """An automaton with the same labels and other states, which also count the length. One output may be changed."""
    (start, step), period = machine(source), rng.randint(1, 3)
    states, transitions = [(start, 0)], []
    for (state, _), count in states:
        following = [(step(state, symbol), (count + 1) % period) for symbol in alphabet]
        states += [new for new in dict.fromkeys(following) if new not in states]
        transitions.append(list(map(states.index, following)))
    if kind == "mealy":
        outputs = [[step(state, symbol)[1] for symbol in alphabet] for (state, _), _ in states]
    else:
        outputs = [int(output) for (_, output), _ in states]
    if rng.random() < 0.6:
        row = rng.choice(outputs) if kind == "mealy" else outputs
        place = rng.randrange(len(row))
        row[place] = rng.choice([output for output in OUTPUTS[kind] if output != row[place]])
    return {"automaton": kind, "alphabet": alphabet, "transitions": transitions, "outputs": outputs}


def case(rng):
    """A task, a model, and the claim that it is exact, as they were drawn and not as teachsim writes them."""
    kind, alphabet = rng.choice(list(OUTPUTS)), ["a", "b", "1 +"][: rng.choice([1, 2, 2, 3])]
    model = rng.choice([automaton, automaton, sign_rnn])(rng, kind, rng.sample(alphabet, len(alphabet)))
    target, longest = unrolled(rng, model, kind, alphabet), rng.choice([None, None, rng.randint(0, 4)])
    domain = automaton(rng, "dfa", alphabet) if rng.random() < 0.25 else None
    try:
        task = WordTask(model_from_json(target), max_length=longest, domain=domain and model_from_json(domain))
    except InputError:  # the domain has no words
        return case(rng)
    if rng.random() < 0.1:
        words = [word for length in range(4) for word in itertools.product(alphabet, repeat=length)]
        labels = {word: task.machine.run(word) for word in rng.sample(words, rng.randint(1, 4))}
        task = ListedWords(labels, tuple(alphabet), task.output_space, None)
        target = {"words": [[word, runner(target)(word)[1]] for word in labels]}
    scope = {"alphabet": alphabet, "max_length": longest, "domain": domain}
    return task, model_from_json(model), {"statement": "exact", "scope": scope, "task": target, "model": model}
