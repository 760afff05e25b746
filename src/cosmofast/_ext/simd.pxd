# Cython takes the vectors for scalars, so their operators pass through to C unchanged.
cdef extern from "simd.h" nogil:
    enum: LANES  # 32-bit lanes in a vector; doubles have half as many

    ctypedef float vfloat
    ctypedef double vdouble
    ctypedef unsigned int vuint
    ctypedef short vshort
    ctypedef unsigned int verdicts

    vfloat floats(double value)
    vdouble doubles(double value)
    vuint uints(unsigned int value)

    vuint bits_of(vfloat v)
    vuint bits_of_doubles "bits_of"(vdouble v)
    vfloat as_floats(vuint v)
    vdouble as_doubles(vuint v)
    vfloat to_floats(vuint signed_integers)
    vuint to_ints(vfloat v)  # towards zero

    vuint equal(vuint a, vuint b)
    vuint equal_doubles "equal"(vdouble a, vdouble b)
    vuint negative(vuint signed_integers)
    vuint choose(vuint mask, vuint a, vuint b)
    int count_lanes(vuint mask)

    verdicts at_least(vfloat a, vfloat b)
    verdicts ties_with(vfloat a, vfloat b)
    verdicts at_least_doubles(vdouble low, vdouble low_bound, vdouble high, vdouble high_bound)
    vuint add_where(verdicts which, vuint v, vuint step)
    vuint in_order(vuint v)

    vfloat fused_multiply_add(vfloat a, vfloat b, vfloat c)
    vdouble fused_multiply_add_doubles(vdouble a, vdouble b, vdouble c)
    vdouble widen(const float* address)
    vfloat square_root(vfloat v)
    vfloat magnitude(vfloat v)
    vfloat lesser(vfloat a, vfloat b)  # b, if a is NaN
    vfloat greater(vfloat a, vfloat b)
    float tree_sum(vfloat v)  # of the lanes, in an order that differs between builds
    vuint smaller(vuint a, vuint b)

    vfloat zip_low(vfloat a, vfloat b)
    vfloat zip_high(vfloat a, vfloat b)
    vfloat load_quads(const float* first, Py_ssize_t step)
