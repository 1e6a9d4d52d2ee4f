"""A large site and its load, made from a seed. It does no I/O.

    site = scale_site.make(seed, scale)
    site.text                 the site file, which declares the accounts and limits too
    site.nodes                each node, with what its agent should report
    site.users                the site file knows them by name, and names no Unix group
    site.shapes               each a tuple of sbatch options
    site.jobs(count)          an endless or counted stream of Job

The scale multiplies the nodes and `site.waiting_jobs`. The numbers of users, accounts, condos and
shapes stay as they are. Every job of the stream is one that the site accepts from its user.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

NODES = 10_000
WAITING_JOBS = 1_000_000
USERS = 2000
FACULTIES = 20
LABS = 280
CONDOS = 200
SHAPES = 6000
SHAPES_OF_A_CONDO = 3
FIRST_ID = 100_000

ISLAND_NODES = 32
ISLANDS_PER_SPINE = 16
CONDO_PART = 0.3
GPU_CONDO_EVERY = 5
DEPENDENT_PART = 0.05
MINUTES = (10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 360, 480, 600, 720, 1080, 1440, 2160, 2880,
           4320, 7200, 10080)

Shape = tuple[str, ...]


@dataclass(frozen=True)
class NodeClass:
    prefix: str
    cpus: int
    memory_gib: int
    feature: str
    gpu_type: str = ""
    gpus: int = 0


STANDARD = NodeClass("c", 64, 256, "rome")
DENSE = NodeClass("d", 128, 512, "genoa")
BIG = NodeClass("m", 64, 2048, "rome")
GPU = NodeClass("g", 48, 512, "rome", "a100", 4)
OWNED = NodeClass("o", 64, 256, "rome")
OWNED_GPU = NodeClass("p", 48, 512, "rome", "a100", 4)
SITE_PARTS = ((STANDARD, 0.45), (DENSE, 0.17), (BIG, 0.02), (GPU, 0.06))


@dataclass(frozen=True)
class Node:
    name: str
    kind: NodeClass
    island: int
    condo: str = ""


@dataclass(frozen=True)
class User:
    name: str
    uid: int
    group: str  # also the name of their one account, and of their condo if they have one
    gid: int
    owns_condo: bool


@dataclass(frozen=True)
class Job:
    user: User
    shape: int  # a position in Site.shapes
    after: int | None  # the position in the stream of the job that it follows, with afterok


@dataclass(frozen=True)
class Site:
    seed: int
    text: str
    nodes: list[Node]
    users: list[User]
    accounts: list[str]
    shapes: list[Shape]
    repertoires: list[list[int]]  # for each user, the shapes that they submit
    waiting_jobs: int

    def jobs(self, count: int | None = None) -> Iterator[Job]:
        """The same stream each time. Users submit bursts of equal jobs, and a few submit most."""
        return itertools.islice(self._stream(), count)

    def _stream(self) -> Iterator[Job]:
        dice = random.Random(self.seed)
        people = range(len(self.users))
        activity = list(itertools.accumulate(1 / (rank + 10) for rank in people))
        latest: dict[int, int] = {}
        position = itertools.count()

        def bursts() -> Iterator[tuple[int, int, int]]:
            first_user = {shape: who for who in people for shape in self.repertoires[who]}
            yield from ((who, shape, 1) for shape, who in sorted(first_user.items()))
            while True:
                who = dice.choices(people, cum_weights=activity)[0]
                shape = dice.choice(self.repertoires[who])
                most = 4 if self.shapes[shape][0].startswith("--nodes") else 500
                yield who, shape, min(int(dice.paretovariate(0.8)), most)

        for who, shape, length in bursts():
            for _ in range(length):
                after = latest.get(who) if dice.random() < DEPENDENT_PART else None
                latest[who] = next(position)
                yield Job(self.users[who], shape, after)


def lab_name(lab: int) -> str:
    return f"lab{lab:03}"


def make_users(dice: random.Random) -> list[User]:
    sizes = [1 / (lab + 20) for lab in range(LABS)]
    dice.shuffle(sizes)
    labs = [*range(LABS), *dice.choices(range(LABS), sizes, k=USERS - LABS)]
    dice.shuffle(labs)
    return [User(f"user{number:04}", FIRST_ID + number, lab_name(lab), FIRST_ID + lab, lab < CONDOS)
            for number, lab in enumerate(labs)]


def make_nodes(dice: random.Random, count: int) -> list[Node]:
    owned = max(round(count * CONDO_PART), CONDOS)
    wealth = [dice.paretovariate(1.5) for _ in range(CONDOS)]
    condos = sorted([*range(CONDOS), *dice.choices(range(CONDOS), wealth, k=owned - CONDOS)])
    wanted = [(kind, "") for kind, part in SITE_PARTS for _ in range(max(round(count * part), 4))]
    wanted += [(OWNED, lab_name(lab)) for lab in condos if lab % GPU_CONDO_EVERY]
    wanted += [(OWNED_GPU, lab_name(lab)) for lab in condos if not lab % GPU_CONDO_EVERY]

    nodes: list[Node] = []
    for kind, alike in itertools.groupby(wanted, lambda each: each[0]):
        first_island = nodes[-1].island + 1 if nodes else 0
        nodes += [Node(f"{kind.prefix}{at:05}", kind, first_island + at // ISLAND_NODES, condo)
                  for at, (_, condo) in enumerate(alike)]
    return nodes


def make_shape(dice: random.Random, widest: int) -> Shape:
    """Mostly serial and threaded jobs; then MPI, GPUs, big memory, and a few of whole nodes."""
    kind = dice.random()
    partition = "guest" if dice.random() < 0.3 else "main"
    if kind < 0.35:
        size = ["--ntasks=1", f"--mem={dice.randint(1, 32) * 500}M"]
    elif kind < 0.70:
        cpus = dice.choice((2, 2, 4, 4, 4, 6, 8, 8, 8, 12, 16, 16, 24, 32, 64))
        size = ["--ntasks=1", f"--cpus-per-task={cpus}", f"--mem={cpus * dice.randint(1, 4)}G"]
    elif kind < 0.82:
        tasks = dice.choice((4, 8, 16, 24, 32, 48, 64, 96, 128, 256))
        size = [f"--ntasks={tasks}", f"--mem-per-cpu={dice.randint(1, 4)}G"]
    elif kind < 0.92:
        gpus = dice.choice((1, 1, 1, 1, 2, 2, 4))
        size = ["--ntasks=1", f"--cpus-per-task={gpus * dice.choice((2, 4, 8, 12))}",
                f"--gres=gpu:{gpus}", f"--mem={gpus * dice.choice((16, 32, 64, 120))}G"]
        partition = "guest" if partition == "guest" else "gpu"
    elif kind < 0.94:
        size = ["--ntasks=1", f"--cpus-per-task={dice.choice((4, 8, 16, 32))}",
                f"--mem={dice.choice((300, 400, 500, 750, 1000))}G"]
        partition = "main"
    else:
        nodes = min(2 ** int(dice.paretovariate(1.3)), widest)
        size = [f"--nodes={nodes}", "--ntasks-per-node=64", "--exclusive"]

    minutes = dice.choice(MINUTES)
    options = [*size, f"--time={minutes}", f"--partition={partition}"]
    extra = dice.random()
    if extra < 0.05 and kind < 0.82:
        options.append(f"--constraint={dice.choice((STANDARD, DENSE)).feature}")
    elif extra < 0.07 and kind < 0.70:
        options.append("--licenses=solver")
    elif extra < 0.20 and kind < 0.70 and minutes <= 60:
        options.append("--qos=debug")
    return tuple(options)


def make_shapes(dice: random.Random, widest: int) -> list[Shape]:
    shapes: dict[Shape, None] = {}
    while len(shapes) < SHAPES:
        shapes[make_shape(dice, widest)] = None
    return list(shapes)


def make_repertoires(dice: random.Random) -> list[list[int]]:
    """Every shape is someone's. The commonest, which were drawn first, are also many others'."""
    fame = list(itertools.accumulate(1 / (shape + 200) for shape in range(SHAPES)))
    return [[*range(who, SHAPES, USERS),
             *dice.choices(range(SHAPES), cum_weights=fame, k=dice.randint(2, 40))]
            for who in range(USERS)]


def add_condo_shapes(dice: random.Random, users: list[User], shapes: list[Shape],
                     repertoires: list[list[int]]) -> None:
    """Owners also have jobs for their condo's own partition."""
    for lab in range(CONDOS):
        first = len(shapes)
        for cpus in dice.sample((1, 2, 4, 8, 16, 24, 48), SHAPES_OF_A_CONDO):
            shapes.append(("--ntasks=1", f"--cpus-per-task={cpus}", f"--mem={cpus * 2}G",
                           f"--time={dice.choice(MINUTES)}", f"--partition={lab_name(lab)}"))
        for user, repertoire in zip(users, repertoires):
            if user.gid == FIRST_ID + lab:
                repertoire.extend(range(first, len(shapes)))


def host_list(nodes: list[Node]) -> str:
    """Of nodes that follow one another in one class."""
    return f'"{nodes[0].kind.prefix}[{nodes[0].name[1:]}-{nodes[-1].name[1:]}]"'


def hardware_lines(nodes: list[Node]) -> Iterator[str]:
    yield "nodes:"
    for island, group in itertools.groupby(nodes, lambda node: node.island):
        members = list(group)
        kind = members[0].kind
        gpus = f", gpus: {{{kind.gpu_type}: {kind.gpus}}}" if kind.gpus else ""
        yield (f"  - {{names: {host_list(members)}, cpus: {kind.cpus}, memory: {kind.memory_gib}G,"
               f" features: [{kind.feature}], switch: island{island}{gpus}}}")

    yield "switches:"
    yield "  - {name: core}"
    for spine in range(nodes[-1].island // ISLANDS_PER_SPINE + 1):
        yield f"  - {{name: spine{spine}, parent: core}}"
    for island in range(nodes[-1].island + 1):
        yield f"  - {{name: island{island}, parent: spine{island // ISLANDS_PER_SPINE}}}"


def partition_lines(dice: random.Random, nodes: list[Node],
                    members: dict[str, str]) -> Iterator[str]:
    def of(*kinds: NodeClass) -> str:
        return ", ".join(host_list([node for node in nodes if node.kind is kind]) for kind in kinds)

    yield "partitions:"
    yield f"  - {{name: main, nodes: [{of(STANDARD, DENSE, BIG)}], default: true, max_time: 7d}}"
    yield f"  - {{name: gpu, nodes: [{of(GPU)}], max_time: 7d, limits: {{minimum: {{gpus: 1}}}}}}"
    yield "  - {name: guest, nodes: all, guest: true, max_time: 7d}"
    yield "condos:"
    for condo, group in itertools.groupby(nodes, lambda node: node.condo):
        if condo:
            terms = dice.choice(("preempt: requeue", "preempt: requeue", "preempt: cancel",
                                 "min_run: 10m", "min_run: 1h, grace: 30s", "preempt: suspend"))
            yield (f"  - {{name: {condo}, nodes: {host_list(list(group))},"
                   f" users: [{members[condo]}], {terms}}}")


def account_lines(dice: random.Random, cpus: int, members: dict[str, str]) -> Iterator[str]:
    def most_cpus(part: float) -> int:
        return max(round(cpus * part), 1024)

    yield "fair_share: {half_life: 7d, weights: {cpu: 1, memory_gib: 0.25, gpu: 16}}"
    yield "qos:"
    yield "  - {name: debug, priority: 10, limits: {per_job: {time: 1h},"
    yield "                                         per_user: {running_jobs: 4}}}"
    yield "accounts:"
    yield "  - name: root"
    yield "    qos: [normal, debug]"
    yield (f"    limits: {{per_user: {{queued_jobs: {WAITING_JOBS}, running_jobs: 1000,"
           f" cpus: {most_cpus(0.05)}}}}}")
    for faculty in range(FACULTIES):
        yield (f"  - {{name: faculty{faculty:02}, share: {dice.randint(10, 100)},"
               f" limits: {{total: {{cpus: {most_cpus(0.25)}}}}}}}")
    for lab, users in sorted(members.items()):
        rule = dice.choice(("", "", "", f", limits: {{total: {{cpus: {most_cpus(0.04)}}}}}",
                            ", limits: {total: {running_jobs: 200}}",
                            ", budget: {core_hours: 50000000, every: year}"))
        yield (f"  - {{name: {lab}, parent: faculty{dice.randrange(FACULTIES):02},"
               f" share: {dice.randint(1, 20)}, users: [{users}]{rule}}}")


def make(seed: int, scale: float = 1.0) -> Site:
    dice = random.Random(seed)
    users = make_users(dice)
    nodes = make_nodes(dice, round(NODES * scale))
    members = {lab_name(lab): ", ".join(user.name for user in users if user.gid == FIRST_ID + lab)
               for lab in range(LABS)}
    lines = ["cluster: scale", f"licences: {{solver: {max(len(nodes) // 20, 1)}}}",
             *hardware_lines(nodes), *partition_lines(dice, nodes, members),
             *account_lines(dice, sum(node.kind.cpus for node in nodes), members)]
    accounts = [*(f"faculty{faculty:02}" for faculty in range(FACULTIES)), *sorted(members)]
    shapes = make_shapes(dice, widest=max(round(NODES * scale) // 40, 2))
    repertoires = make_repertoires(dice)
    add_condo_shapes(dice, users, shapes, repertoires)
    return Site(seed, "\n".join(lines) + "\n", nodes, users, accounts, shapes, repertoires,
                round(WAITING_JOBS * scale))
