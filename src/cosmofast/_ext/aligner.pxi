# Moving a guess at a face's five landmarks until it settles; see `cosmofast._face.aligner`.

from libc.math cimport INFINITY, cos, fabs, sin, sqrt
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

cdef enum:
    POINTS = 5
    COARSE = 0
    MIDDLE = 1
    FINE = 2
    VERIFIER = 3

cdef struct Face:
    double points[2 * POINTS]  # x and y of the eyes, the nose tip and the mouth's corners
    double confidence  # log-odds

cdef struct Limits:
    double mean_face[2 * POINTS]
    double spans[3]
    int cells[3]
    int repeats
    double settled, min_eye_distance, max_distortion, min_margin
    double hopeless, faint_confidence, min_confidence, sure_confidence, clear_confidence
    bint area_filtered

cdef struct Stages:
    const Layers* networks[4]
    Limits limits


cdef inline Affine face_to_image(const double* p) noexcept nogil:
    """The eyes lie at (-0.5, -0.5) and (0.5, -0.5), and the middle of the mouth at (0, 0.5)."""
    return Affine(
        p[2] - p[0], (p[6] + p[8] - p[0] - p[2]) / 2, (p[0] + p[2] + p[6] + p[8]) / 4,
        p[3] - p[1], (p[7] + p[9] - p[1] - p[3]) / 2, (p[1] + p[3] + p[7] + p[9]) / 4,
    )


cdef inline double face_size(Affine m) noexcept nogil:
    return sqrt((m.a * m.a + m.b * m.b + m.c * m.c + m.d * m.d) / 2)


cdef void move_face(const Limits* limits, Affine m, const float* shifts, Face* face) noexcept nogil:
    cdef double x, y
    cdef Py_ssize_t i
    for i in range(POINTS):
        x, y = limits.mean_face[2 * i], limits.mean_face[2 * i + 1]
        if shifts != NULL:
            x, y = x + shifts[2 * i], y + shifts[2 * i + 1]
        face.points[2 * i], face.points[2 * i + 1] = m.a * x + m.b * y + m.x0, m.c * x + m.d * y + m.y0


cdef Face place_face(const Limits* limits, double x, double y, double size, double angle) noexcept nogil:
    cdef Face face
    face.confidence = -INFINITY
    cdef double along = size * cos(angle), across = size * sin(angle)
    move_face(limits, Affine(along, -across, x, across, along, y), NULL, &face)
    return face


cdef int stage_region(
    const Limits* limits, const Image* image, const Face* face, int stage, Region* region
) except -1 nogil:
    """What the stages from this one inwards read: the frame itself, or a grey copy, reduced."""
    cdef Affine m = face_to_image(face.points)
    cdef double span = face_size(m) * limits.spans[stage]
    if limits.area_filtered or min(image.height, image.width) < 2:
        return make_region(image, m.x0, m.y0, 0.7 * span, 1.1 * span / PATCH, True, region)
    region[0] = Region(image[0], 0, 0, 1, NULL)
    return 0


cdef void read_stage(
    const Limits* limits, const Region* region, Affine m, int stage, float* out
) noexcept nogil:
    """The descriptor of the face that `m` claims is there."""
    cdef float[PATCH * PATCH_STRIDE] patch
    cdef float[RUN] upper, lower
    cdef double step = limits.spans[stage] / PATCH, corner = (step - limits.spans[stage]) / 2
    cdef Affine grid = within(on_grid(m, step, corner, corner), region)
    cdef Py_ssize_t row, i
    cdef Taps taps
    memset(&taps, 0, sizeof(taps))
    # Unless the region is filtered, a few taps spread over each pixel come near, at a fixed cost.
    cdef bint twice = stage == FINE and not limits.area_filtered and face_size(grid) >= 5
    grid = doubled(grid) if twice else grid
    cdef Py_ssize_t gap = 1 if limits.area_filtered else <Py_ssize_t>clamped(
        face_size(grid) / 2 + 0.5, 1, min(region.image.height, region.image.width) - 1
    )
    for row in range(PATCH):
        if not twice:
            sample_grey(&region.image, &grid, gap, row, PATCH, &taps, &patch[row * PATCH_STRIDE])
            continue
        sample_grey(&region.image, &grid, gap, 2 * row, 2 * PATCH, &taps, upper)
        sample_grey(&region.image, &grid, gap, 2 * row + 1, 2 * PATCH, &taps, lower)
        for i in range(PATCH):
            patch[row * PATCH_STRIDE + i] = (
                upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]
            ) * <float>0.25
    pool(patch, PATCH_STRIDE, limits.cells[stage], out)
    normalise(out, limits.cells[stage] * limits.cells[stage])


cdef bint step_face(
    const Stages* stages, const Region* region, int stage, Face* face, float* descriptor
) noexcept nogil:
    """False if the stage has an opinion, and sees no face nearby."""
    cdef float[MAX_INPUTS] out
    cdef Affine m = face_to_image(face.points)
    read_stage(&stages.limits, region, m, stage, descriptor)
    evaluate(stages.networks[stage], descriptor, out)
    move_face(&stages.limits, m, out, face)
    return stages.networks[stage].outputs == 2 * POINTS or out[2 * POINTS] > stages.limits.hopeless


cdef bint is_plausible(const Limits* limits, const Image* image, const double* points) noexcept nogil:
    """Whether the landmarks have a face's shape and lie in the image."""
    cdef Affine m = face_to_image(points)
    cdef double area = m.a * m.d - m.b * m.c, margin = INFINITY, size = face_size(m)
    cdef Py_ssize_t i
    for i in range(2 * POINTS):
        margin = min(margin, points[i], (image.height if i % 2 else image.width) - points[i])
    return (
        area >= limits.min_eye_distance * limits.min_eye_distance
        and 2 * size * size <= area * (limits.max_distortion + 1 / limits.max_distortion)
        and margin >= limits.min_margin * sqrt(area)
    )


cdef int settle(const Stages* stages, const Image* image, int first_stage, Face* face) except -1 nogil:
    """Run the stages from `first_stage` on, repeat the last until it stops moving, and verify."""
    cdef const Limits* limits = &stages.limits
    cdef float[MAX_DESCRIPTOR + WIDEST] descriptor
    cdef float[MAX_INPUTS] out
    cdef bint hopeful = True
    cdef double settled, moved
    cdef Region region
    cdef Face before
    cdef Py_ssize_t _repeat, i
    face.confidence = -INFINITY
    if first_stage == COARSE:
        stage_region(limits, image, face, COARSE, &region)
        hopeful = step_face(stages, &region, COARSE, face, descriptor)
        free(region.memory)
    stage_region(limits, image, face, MIDDLE, &region)
    if hopeful and first_stage <= MIDDLE:
        hopeful = step_face(stages, &region, MIDDLE, face, descriptor)
    settled = limits.settled * face_size(face_to_image(face.points))
    for _repeat in range(limits.repeats if hopeful else 0):
        before, moved = face[0], 0
        step_face(stages, &region, FINE, face, descriptor)
        for i in range(2 * POINTS):
            moved = max(moved, fabs(face.points[i] - before.points[i]))
        if moved < settled:
            break
    free(region.memory)
    if hopeful and is_plausible(limits, image, face.points):
        evaluate(stages.networks[VERIFIER], descriptor, out)
        face.confidence = out[0]
    return 0


cdef int align(const Stages* stages, const Image* image, bint close, Face* face) except -1 nogil:
    """A `close` guess, such as the previous frame's answer, may need the last stage alone.

    A doubtful answer may be on a face but in the wrong place, so it is tried again.
    """
    cdef Face other = face[0]
    settle(stages, image, FINE if close else COARSE, face)
    if face.confidence >= stages.limits.clear_confidence:
        return 0
    if close:  # perhaps a quick move
        align(stages, image, False, &other)
    elif face.confidence >= stages.limits.min_confidence:
        other = face[0]
        settle(stages, image, COARSE, &other)
    else:
        return 0
    if other.confidence > face.confidence:
        face[0] = other
    return 0


cdef tuple as_tuple(Face* face):
    cdef const double* p = face.points
    return (p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9]), face.confidence


cdef Face as_face(points) except *:
    cdef Face face
    face.points = points
    face.confidence = -INFINITY
    return face


cdef int descriptor_length(const Limits* limits, int stage) noexcept:
    return limits.cells[stage] * limits.cells[stage] * CHANNELS


cdef Limits checked_limits(Limits limits) except *:
    if limits.repeats < 1 or not 2 <= min(limits.cells) <= max(limits.cells) <= MAX_CELLS:
        raise ValueError(f"a stage has 2 to {<int>MAX_CELLS} cells, and the last runs at least once")
    return limits


cdef class Cascade:
    """The coarse, middle and fine stages, and the verifier. Faces are (points, confidence)."""

    cdef Stages stages
    cdef tuple networks

    def __init__(self, tuple networks not None, dict limits not None):
        cdef Network network
        cdef int stage, length
        self.networks, self.stages.limits = networks, checked_limits(limits)
        for stage in range(4):
            network, length = networks[stage], descriptor_length(&self.stages.limits, min(stage, <int>FINE))
            if network is None or network.layers.inputs != length or (
                stage < VERIFIER and network.layers.outputs < 2 * POINTS
            ):
                raise ValueError("a network does not fit its stage")
            self.stages.networks[stage] = &network.layers

    def align(self, Frame frame not None, points, bint close):
        cdef Face face = as_face(points)
        with nogil:
            leave_python()
            align(&self.stages, &frame.image, close, &face)
            queue_for_python()
        return as_tuple(&face)


def describe_guesses(
    Frame frame not None, const double[:, ::1] guesses not None, int stage, dict limits not None,
    float[:, ::1] out not None,
):
    """Fill a row of `out` with what this stage reads around each guess, for training."""
    cdef Limits checked = checked_limits(limits)
    cdef float[MAX_DESCRIPTOR + WIDEST] descriptor
    cdef Region region
    cdef Face face
    if not (COARSE <= stage <= FINE and out.shape[1] == descriptor_length(&checked, stage)):
        raise ValueError("the rows do not fit the stage")
    for row in range(min(guesses.shape[0], out.shape[0])):
        face = as_face(list(guesses[row]))
        stage_region(&checked, &frame.image, &face, min(stage, <int>MIDDLE), &region)
        read_stage(&checked, &region, face_to_image(face.points), stage, descriptor)
        free(region.memory)
        memcpy(&out[row, 0], descriptor, out.shape[1] * sizeof(float))
