# From dark discs to the pupil and the iris; see `cosmofast._iris.locator`.
#
# A doubt is roughly the log-odds against an eye, plus a constant.

from libc.math cimport INFINITY, hypot
from libc.stdlib cimport free, malloc

cdef enum:
    PATCH_RADIUS = 11  # a pupil is reduced to between this many pixels and twice as many

cdef struct Reading:
    double doubt  # infinite where there is no eye
    Circle pupil, iris
    double iris_doubt
    bint padded  # its iris may be the edge of a mask

cdef struct EyeLimits:
    double min_radius, min_share, clear_doubt, max_doubt, last_doubt

cdef struct EyeSearch:
    const Fan* pupil
    const Fan* inner
    const Fan* iris
    const float* pupil_witnesses  # the weights of the rays, as evidence
    const float* iris_witnesses
    EyeLimits limits

cdef struct Look:  # one search of one picture
    const EyeSearch* search
    Halvings light, chroma
    Tries tries


cdef const Plane* plane_for(Halvings* halvings, double pupil_radius) noexcept nogil:
    cdef Py_ssize_t level = 0
    while level < MAX_HALVINGS and (2 * PATCH_RADIUS << level) <= pupil_radius:
        level += 1
    return level_of(halvings, level)


cdef Reading pupil_near(Look* look, Halvings* halvings, Circle guess) noexcept nogil:
    """It starts again from each answer that moved far. A crisp pupil earns some credit for a faint iris."""
    cdef const Plane* plane = plane_for(halvings, guess.r)
    cdef Reading found = Reading(INFINITY, guess, guess, INFINITY, False)
    cdef Py_ssize_t _start
    for _start in range(3):
        if not fit_circle(look.search.pupil, plane, guess, 0, INFINITY, &look.tries, &found.pupil):
            return found
        if circle_gap(found.pupil, guess) < 0.1 * found.pupil.r:
            break
        guess = found.pupil
    sharpness, roundness = ring_evidence(plane, found.pupil, look.search.pupil_witnesses, 0.9, &look.tries)
    found.doubt = 13.6 * max(0.6 - sharpness, 0) + 10.1 * max(0.87 - roundness, 0) - min(
        25 * max(sharpness - 0.6, 0), 50 * max(roundness - 0.87, 0), 2.5
    )
    return found


cdef double iris_doubt(Look* look, const Plane* plane, Circle iris) noexcept nogil:
    sharpness, roundness = ring_evidence(plane, iris, look.search.iris_witnesses, 0.3, &look.tries)
    return 16.7 * max(0.45 - sharpness, 0) + 17.4 * max(0.7 - roundness, 0)


cdef float ring_tone(const Plane* plane, Circle circle, double ratio) noexcept nogil:
    cdef float[RAYS] ring
    sample_ring(plane, circle, ratio, ring)
    return ranked(ring, RAYS, RAYS // 2)


cdef (float, bint) core_tones(Look* look, Circle core, Circle disc, double pupil_radius) noexcept nogil:
    """How much of the rise from the core to beyond the disc lies within the disc; and whether the disc is
    the pupil, and the core only what a ring of lamps leaves dark in it.
    """
    cdef const Plane* plane = plane_for(&look.light, pupil_radius)
    cdef float[3 * RAYS] inside
    cdef Py_ssize_t k
    for k in range(3):
        sample_ring(plane, core, 0.3 + 0.2 * k, &inside[k * RAYS])
    cdef float centre = ranked(inside, 3 * RAYS, 3 * RAYS * 3 // 10)  # below the glints
    cdef float rim = ring_tone(plane, disc, 0.88)
    cdef float darkness = (rim - centre) / max(ring_tone(plane, disc, 1.15) - centre, 1)
    return darkness, darkness < 0.35 and ring_tone(plane, core, 1.35) - rim > 0.5 * (rim - centre)


cdef bint ends_in_padding(Look* look, const Plane* plane, Circle circle) noexcept nogil:
    """Whether one flat grey lies beyond much of the circle, as where a camera masks its picture."""
    cdef float[RAYS] near, middle, far
    cdef float flat = 0
    cdef Py_ssize_t ray
    sample_ring(plane, circle, 1.15, near)
    sample_ring(plane, circle, 1.22, middle)
    sample_ring(plane, circle, 1.3, far)
    for ray in range(RAYS):  # white may be an overexposed sclera
        if max(near[ray], middle[ray], far[ray]) - min(near[ray], middle[ray], far[ray]) < 0.3:
            flat += look.search.iris_witnesses[ray] * (near[ray] < 245)
    return flat > 0.6


cdef Reading eye_around(Look* look, Reading pupil, double near, double limit) noexcept nogil:
    """With an iris as `fit_circle` is asked for. One that is too small is infinitely doubtful."""
    cdef const Plane* plane = plane_for(&look.light, pupil.pupil.r)
    cdef const Plane* whole = look.light.levels
    cdef const EyeLimits* limits = &look.search.limits
    cdef Reading eye = pupil
    if (
        pupil.doubt <= limits.max_doubt
        and fit_circle(look.search.iris, plane, pupil.pupil, near, limit, &look.tries, &eye.iris)
        and eye.iris.r >= max(limits.min_radius, limits.min_share * min(whole.height, whole.width))
        and not (pupil.doubt > 2 and core_tones(look, eye.pupil, eye.iris, eye.pupil.r)[1])
    ):
        eye.iris_doubt = iris_doubt(look, plane, eye.iris)
    eye.doubt += eye.iris_doubt
    return eye


cdef Reading read_eye(Look* look, Reading pupil) noexcept nogil:
    """Whatever the size of its iris."""
    cdef Reading eye = eye_around(look, pupil, 0, INFINITY), smaller_eye
    cdef double most = look.search.limits.max_doubt
    if eye.doubt <= most and ends_in_padding(look, plane_for(&look.light, eye.pupil.r), eye.iris):
        smaller_eye, eye.padded = eye_around(look, pupil, 0, 0.8 * eye.iris.r), True
        return smaller_eye if smaller_eye.doubt <= most else eye
    return eye


cdef Reading reconcile(Look* look, Reading best, Reading other) noexcept nogil:
    """Choose between two readings when one's pupil lies inside the other's; otherwise keep the best."""
    cdef Reading inner = best if best.pupil.r <= other.pupil.r else other
    cdef Reading outer = other if best.pupil.r <= other.pupil.r else best
    cdef Circle small = inner.pupil, large = outer.pupil
    if hypot(small.x - large.x, small.y - large.y) + small.r > 0.95 * large.r or small.r > 0.85 * large.r:
        return best
    darkness, is_hole_in_glints = core_tones(look, small, large, large.r)
    if darkness < 0.15 or (is_hole_in_glints and inner.doubt > outer.doubt):
        return outer
    if outer.padded:
        return inner
    if outer.doubt > look.search.limits.clear_doubt:
        return inner if inner.doubt <= outer.doubt else outer
    outer.pupil = small  # the outer "pupil" is the middle of a lens
    return outer


cdef void insert_reading(Reading* readings, Py_ssize_t count, Reading reading) noexcept nogil:
    """Keep them in the order of their doubts."""
    while count and readings[count - 1].doubt > reading.doubt:
        readings[count], count = readings[count - 1], count - 1
    readings[count] = reading


cdef Py_ssize_t find_pupils(Look* look, Halvings* halvings, Reading* pupils) except -1 nogil:
    """The best dark disc may be an iris or a lens's middle, so look inside it too. Returns their number."""
    cdef Circle[SEEDS + 1] guesses
    cdef Py_ssize_t count = dark_discs(halvings, guesses), i
    if count:
        count += fit_circle(
            look.search.inner, plane_for(halvings, guesses[0].r), guesses[0], 0, INFINITY, &look.tries,
            &guesses[count],
        )
    for i in range(count):
        insert_reading(pupils, i, pupil_near(look, halvings, guesses[i]))
    return count


cdef Reading best_reading(Look* look, const Reading* pupils, Py_ssize_t count) noexcept nogil:
    cdef const EyeLimits* limits = &look.search.limits
    cdef Reading[SEEDS + 1] eyes
    cdef Reading eye, smaller_eye
    cdef Py_ssize_t found = 0, i, k
    for i in range(count):
        for k in range(i):
            if circle_gap(pupils[i].pupil, pupils[k].pupil) <= 0.1 * pupils[i].pupil.r:
                break
        else:
            eye = read_eye(look, pupils[i])
            if eye.doubt <= limits.max_doubt:
                insert_reading(eyes, found, eye)
                found += 1
    for i in range(1, found):
        eyes[0] = reconcile(look, eyes[0], eyes[i])
    if found:
        return eyes[0]
    if count and pupils[0].doubt <= limits.clear_doubt and not look.light.has_colour:
        # Between narrow lids little of the iris's edge shows, and their line may outdo it.
        eye = eye_around(look, pupils[0], 0, INFINITY)
        smaller_eye = eye_around(look, pupils[0], 0, 0.85 * eye.iris.r)
        eye = smaller_eye if smaller_eye.doubt < eye.doubt else eye
        if eye.doubt <= limits.last_doubt:
            return eye
    eye.doubt = INFINITY
    return eye


cdef int find_eye(Look* look, const Image* image, Reading* eye) except -1 nogil:
    cdef Reading[SEEDS + 1] pupils
    cdef Reading pale
    eye[0] = best_reading(look, pupils, find_pupils(look, &look.light, pupils))
    if not look.light.has_colour:
        return 0
    # A ring of lamps can make a pupil as light as its iris, but gives it no colour.
    start_halvings(image, True, &look.chroma)
    if find_pupils(look, &look.chroma, pupils) and pupils[0].doubt <= 0:
        pale = read_eye(look, pupils[0])
        if pale.doubt <= look.search.limits.clear_doubt and (
            eye.doubt > look.search.limits.clear_doubt or circle_gap(eye.iris, pale.pupil) < 0.15 * eye.iris.r
        ):
            eye[0] = pale
    return 0


cdef class EyeLocator:
    """An eye is (doubt, the iris's part of it, whether the picture has colour, pupil, iris), or None."""

    cdef EyeSearch search
    cdef tuple parts

    def __init__(
        self, CircleSearch pupil not None, CircleSearch inner not None, CircleSearch iris not None,
        const float[:, ::1] witnesses not None, dict limits not None,
    ):
        if (witnesses.shape[0], witnesses.shape[1]) != (2, RAYS) or not (
            pupil.fan.bins and inner.fan.bins and iris.fan.bins
        ):
            raise ValueError("each search needs its tables, and each ray two weights")
        self.parts = pupil, inner, iris, witnesses
        self.search = EyeSearch(&pupil.fan, &inner.fan, &iris.fan, &witnesses[0, 0], &witnesses[1, 0], limits)

    def find(self, Frame frame not None):
        return self.read(frame, False, False, Reading(0, Circle(0, 0, 0), Circle(0, 0, 0), 0, False))

    def follow(self, Frame frame not None, pupil, double radius):
        """The eye near this pupil, with an iris within a third of this radius."""
        return self.read(frame, True, False, Reading(0, as_circle(pupil), Circle(0, 0, radius), 0, False))

    def weigh(self, Frame frame not None, pupil, iris):
        """The eye around this very pupil. The iris's part of the doubt is that of the given iris."""
        return self.read(frame, False, True, Reading(0, as_circle(pupil), as_circle(iris), INFINITY, False))

    cdef read(self, Frame frame, bint following, bint weighing, Reading given):
        cdef Reading eye
        cdef Look* look
        if self.parts is None or min(frame.height, frame.width) < 2:
            return None
        look = <Look*>malloc(sizeof(Look))
        if look == NULL:
            raise MemoryError
        look.search, look.light.memory, look.chroma.memory = &self.search, NULL, NULL
        try:
            with nogil:
                leave_python()
                start_halvings(&frame.image, False, &look.light)
                if following:
                    eye = eye_around(look, pupil_near(look, &look.light, given.pupil), given.iris.r, INFINITY)
                elif weighing:
                    eye = read_eye(look, given)
                    eye.iris_doubt = iris_doubt(look, plane_for(&look.light, given.pupil.r), given.iris)
                else:
                    find_eye(look, &frame.image, &eye)
                queue_for_python()
            if not weighing and not eye.doubt <= self.search.limits.last_doubt:
                return None
            return (
                eye.doubt, eye.iris_doubt, look.light.has_colour,
                (eye.pupil.x, eye.pupil.y, eye.pupil.r), (eye.iris.x, eye.iris.y, eye.iris.r),
            )
        finally:
            free(look.light.memory)
            free(look.chroma.memory)
            free(look)


cdef Circle as_circle(circle) except *:
    return Circle(circle[0], circle[1], circle[2])
