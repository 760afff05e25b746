# Searching a pyramid for faces: a tiny network sees every window, a larger one those that pass, and the
# aligner the few that are left. See `cosmofast._face.finder`.

from libc.math cimport M_PI_2, exp, hypot, sqrt
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memcpy

from .simd cimport LANES, floats, fused_multiply_add, greater, vfloat

cdef enum:
    WINDOW_VALUES = WINDOW * WINDOW * DIRECTIONS
    SIEVE_UNITS = 8
    MAX_PROPOSALS = 8192
    MAX_FACES = 256

cdef struct Proposal:
    float score, x, y, size, angle

cdef struct Search:
    const float* sieve  # (WINDOW_VALUES + 2, SIEVE_UNITS): the weights, the biases, then the output's weights
    const Layers* proposer  # gives log-odds, x and y in eye distances, the log of the size, and the angle
    float sieve_level, proposer_level
    float eye_distance  # of a level's middling face, in its pixels
    int failures  # proposals that may come to nothing before the weaker ones are dropped

cdef struct Found:
    Proposal proposals[MAX_PROPOSALS]
    Face faces[MAX_FACES]
    Face faint[MAX_FACES]  # what the verifier doubts, but does not rule out
    Py_ssize_t proposal_count, face_count, faint_count


cdef inline vfloat sieve_windows(const float* weights, const Level* level, const float* cells) noexcept nogil:
    cdef vfloat[SIEVE_UNITS] sums
    cdef vfloat values, total = floats(0)
    cdef Py_ssize_t direction, row, column, k
    for k in range(SIEVE_UNITS):
        sums[k] = floats(weights[WINDOW_VALUES * SIEVE_UNITS + k])
    for direction in range(DIRECTIONS):
        for row in range(WINDOW):
            for column in range(WINDOW):
                values = load(cells + direction * level.plane + row * level.stride + column)
                for k in range(SIEVE_UNITS):
                    sums[k] = fused_multiply_add(values, floats(weights[k]), sums[k])
                weights += SIEVE_UNITS
    for k in range(SIEVE_UNITS):
        total = fused_multiply_add(greater(sums[k], floats(0)), floats(weights[SIEVE_UNITS + k]), total)
    return total


cdef void keep_proposal(Found* found, Proposal proposal) noexcept nogil:
    """When there is no room, the weaker half goes."""
    if found.proposal_count == MAX_PROPOSALS:
        qsort(found.proposals, MAX_PROPOSALS, sizeof(Proposal), by_score)
        found.proposal_count //= 2
    found.proposals[found.proposal_count] = proposal
    found.proposal_count += 1


cdef int by_score(const void* a, const void* b) noexcept nogil:
    return ((<Proposal*>a).score < (<Proposal*>b).score) - ((<Proposal*>a).score > (<Proposal*>b).score)


cdef void propose(const Search* search, const Level* level, Found* found) noexcept nogil:
    cdef Py_ssize_t count = (level.rows + 2 * OVERHANG - WINDOW + 1) * level.stride, part, lane, at
    cdef Py_ssize_t last_column = level.columns + 2 * OVERHANG - WINDOW, direction, row
    cdef double middle = CELL * (WINDOW / 2.0 - OVERHANG), size = search.eye_distance
    cdef float[LANES] scores
    cdef float[WINDOW_VALUES] window
    cdef float[MAX_INPUTS] out
    for part in range(parts(count, LANES)):
        store(scores, sieve_windows(search.sieve, level, level.cells + part * LANES))
        for lane in range(LANES):
            at = part * LANES + lane
            if scores[lane] < search.sieve_level or at >= count or at % level.stride > last_column:
                continue
            for direction in range(DIRECTIONS):
                for row in range(WINDOW):
                    memcpy(
                        &window[(direction * WINDOW + row) * WINDOW],
                        level.cells + direction * level.plane + row * level.stride + at,
                        WINDOW * sizeof(float),
                    )
            evaluate(search.proposer, window, out)
            if out[0] >= search.proposer_level:
                keep_proposal(found, Proposal(
                    out[0],
                    (CELL * (at % level.stride) + middle + out[1] * size) * level.across - 0.5,
                    (CELL * (at // level.stride) + middle + out[2] * size) * level.down - 0.5,
                    size * exp(out[3]) * sqrt(level.across * level.down), out[4],
                ))


cdef Py_ssize_t face_around(const Found* found, double x, double y, double size) noexcept nogil:
    """The index of a face that this one would be, or be a part of; or -1."""
    cdef Affine m
    cdef Py_ssize_t i
    for i in range(found.face_count):
        m = face_to_image(found.faces[i].points)
        if max(hypot(m.x0 - x, m.y0 - y), size / 1.6) < face_size(m):
            return i
    return -1


cdef void keep_face(Found* found, const Face* face, double sure, double faint) noexcept nogil:
    cdef Affine m = face_to_image(face.points)
    cdef Py_ssize_t twin = face_around(found, m.x0, m.y0, face_size(m))
    if not face.confidence >= sure:
        if face.confidence >= faint and found.faint_count < MAX_FACES:
            found.faint[found.faint_count] = face[0]
            found.faint_count += 1
    elif twin < 0 and found.face_count < MAX_FACES:
        found.faces[found.face_count] = face[0]
        found.face_count += 1
    elif twin >= 0 and face.confidence > found.faces[twin].confidence:
        found.faces[twin] = face[0]


cdef int try_proposals(
    const Search* search, const Stages* stages, const Image* image, int turns, Found* found
) except -1 nogil:
    """The likeliest first. Those that failed gather at the front, so that their neighbours are not tried."""
    cdef Py_ssize_t failed = 0, i, k
    cdef Proposal each
    cdef const Proposal* other
    cdef Face face
    qsort(found.proposals, found.proposal_count, sizeof(Proposal), by_score)
    for i in range(found.proposal_count):
        each = found.proposals[i]
        for k in reversed(range(turns)):
            each.x, each.y = (image.height if k % 2 else image.width) - 1 - each.y, each.x
        if face_around(found, each.x, each.y, each.size) >= 0:
            continue
        for k in range(failed):
            other = &found.proposals[k]
            if hypot(hypot(each.x - other.x, each.y - other.y), each.size - other.size) < 0.3 * other.size:
                break
        else:
            face = place_face(&stages.limits, each.x, each.y, each.size, each.angle + turns * M_PI_2)
            align(stages, image, False, &face)
            k = found.face_count
            keep_face(found, &face, stages.limits.sure_confidence, stages.limits.faint_confidence)
            if found.face_count == k:
                found.proposals[failed], failed = each, failed + 1
                if failed >= search.failures + k:
                    break
    return 0


cdef class Finder:
    cdef Search search
    cdef const float[:, ::1] sieve
    cdef Network proposer
    cdef Cascade cascade

    def __init__(
        self, const float[:, ::1] sieve not None, Network proposer not None, Cascade cascade not None, *,
        float sieve_level, float proposer_level, float eye_distance, int failures,
    ):
        if (sieve.shape[0], sieve.shape[1], proposer.layers.inputs, proposer.layers.outputs) != (
            WINDOW_VALUES + 2, SIEVE_UNITS, WINDOW_VALUES, 5
        ):
            raise ValueError("the networks do not fit the finder")
        self.sieve, self.proposer, self.cascade = sieve, proposer, cascade
        self.search = Search(
            &sieve[0, 0], &proposer.layers, sieve_level, proposer_level, eye_distance, failures
        )

    def find(self, Frame frame not None, list known not None, double reduction, int levels, int turns):
        """Faces, and faint ones: near the `known` landmarks, and in so many levels from `reduction` on."""
        if not (reduction >= 0.25 and 0 <= turns < 4):
            raise ValueError("the reduction must be at least a quarter, and the turns from 0 to 3")
        cdef const Stages* stages = &self.cascade.stages
        cdef Found* found = <Found*>malloc(sizeof(Found))
        cdef Py_ssize_t count = min(len(known), <Py_ssize_t>MAX_FACES), i
        cdef Pyramid pyramid
        cdef Face face
        cdef bint more
        if found == NULL:
            raise MemoryError
        found.proposal_count, found.face_count, found.faint_count, pyramid.memory = 0, 0, 0, NULL
        try:
            for i in range(count):
                found.faces[i] = as_face(known[i])
            with nogil:
                leave_python()
                for i in range(count):
                    face = found.faces[i]
                    align(stages, &frame.image, True, &face)
                    keep_face(found, &face, stages.limits.min_confidence, stages.limits.faint_confidence)
                more = start_pyramid(&frame.image, reduction, turns, &pyramid)
                while more and levels > 0:
                    find_cells(&pyramid.level)
                    propose(&self.search, &pyramid.level, found)
                    reduction, levels = reduction * sqrt(2), levels - 1
                    more = shrink(&pyramid, reduction)
                try_proposals(&self.search, stages, &frame.image, turns, found)
                queue_for_python()
            return (
                [as_tuple(&found.faces[i]) for i in range(found.face_count)],
                [as_tuple(&found.faint[i]) for i in range(found.faint_count)],
            )
        finally:
            free(pyramid.memory)
            free(found)
