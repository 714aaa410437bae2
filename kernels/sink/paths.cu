// Stores paths or correlated values, each value once. The grid is runs of points by groups of
// factors.
//
// A file before this one defines the Normals and the Inputs that the block walks on: normals.h for
// a few factors, or mixer.h for many.
//
// Where neighbouring threads have neighbouring values of the output, they store a value as soon as
// it is finished. Along a point-major path they would each write a different cache line. So the
// block gathers the last SEGMENT steps in shared memory, and then threads take neighbouring steps.
//
// Memory takes part of a 32-byte sector far more slowly than a whole one, and part of a cache line
// somewhat more slowly. So each path is stored up to the start of a UNIT of values, and keeps the
// rest for the next turn. Say that paths have 20 f32, that a unit is 8, and that 15 are done. Path
// 0 stores the steps 0 to 7. Path 1 starts at out[20], so it stores the steps 0 to 11, which end at
// out[31].
//
// Path 1's steps 0 to 3 share a sector with the end of path 0. So the first HEAD steps have slots
// of their own, and wait there for the last turn, when the cache can join the two parts.
//
// Paths that start alike within a unit can all store whole units in each turn. So a block may take
// every 2^log_stride-th point: above, one block would have the even paths, and the next the odd.

// Mirrors PathJob in src/backend/gpu/arguments.rs.
struct Job {
    SequenceSource source;
    JointSource joint;
    Real* out;
    u64 offset, points, first_block, log_stride;
    u32 first_dimension, dimensions; // where the paths start in a point, and its length
};

QUASIRAND_INLINE u32 log_stride(const Job& job) { return MAY_STRIDE ? (u32)job.log_stride : 0; }

// The block's part of the output.
struct Target {
    const Job& job;
    Real* out; // the value of its first point, factor and step, which may not exist
    int first_point, end_point; // those that the request has
    u32 first_factor, factors;  // likewise

    QUASIRAND_INLINE bool has(int point) const { return point >= first_point && point < end_point; }

    // From one of its points to the next, in point-major order.
    QUASIRAND_INLINE u32 pitch() const { return job.dimensions << log_stride(job); }

    // The thread's value `i`. Those of factors past the last mean nothing.
    QUASIRAND_INLINE Real output(int i, Real value) const {
        const u32 factor = Inputs::first_factor() + Inputs::factor(i);
        return job.joint.output<Shape>(first_factor + (factor < factors ? factor : 0), value);
    }
};

#if SEGMENT == 0
class Sink {
  public:
    struct Shared {};

    QUASIRAND_INLINE Sink(const Target& target, Shared&) : target(target) {
        out = target.out + Inputs::first_factor() * factor_stride() +
              Inputs::first_point() * point_stride();
    }

    QUASIRAND_INLINE void operator()(u32, const Real (&values)[Shape::width]) {
        // With no branch between them, the values' waits for a table overlap.
        Real outputs[Shape::width];
#pragma unroll
        for (int i = 0; i < Shape::width; i++) outputs[i] = target.output(i, values[i]);
        const auto store = [&](bool is_whole) {
#pragma unroll
            for (int i = 0; i < Shape::width; i++)
                if (is_whole ||
                    (target.has(Inputs::first_point() + Inputs::point(i)) &&
                     (Shape::factors == 1 ||
                      (u32)(Inputs::first_factor() + Inputs::factor(i)) < target.factors)))
                    out[Inputs::factor(i) * factor_stride() + Inputs::point(i) * point_stride()] =
                        outputs[i];
        };
        // Two calls, so that a whole tile of many values gets its own code, with no checks.
        if (Shape::width >= 16 && target.end_point - target.first_point == POINTS &&
            target.factors >= Shape::factors)
            store(true);
        else store(false);
        out += IS_POINT_MAJOR ? 1 : target.job.points;
    }

    QUASIRAND_INLINE void end_leaf(u32) {}

  private:
    QUASIRAND_INLINE u64 point_stride() const { return IS_POINT_MAJOR ? target.job.dimensions : 1; }
    QUASIRAND_INLINE u64 factor_stride() const {
        return (Shape::is_one_step ? 1 : target.job.joint.plan.steps) *
               (IS_POINT_MAJOR ? 1 : target.job.points);
    }

    const Target& target;
    Real* out;
};
#else
class Sink {
  public:
    // An odd pitch puts a step's points in different banks.
    static constexpr int SLOTS = SEGMENT + HEAD, PITCH = Shape::factors * SLOTS | 1;
    typedef Real Shared[POINTS * PITCH];

    QUASIRAND_INLINE Sink(const Target& target, Shared& shared)
        : target(target), gathered(shared),
          own(shared + Inputs::first_point() * PITCH + Inputs::first_factor() * SLOTS) {}

    QUASIRAND_INLINE void operator()(u32 step, const Real (&values)[Shape::width]) {
#pragma unroll
        for (int i = 0; i < Shape::width; i++)
            own[Inputs::point(i) * PITCH + Inputs::factor(i) * SLOTS + slot(step)] =
                target.output(i, values[i]);
    }

    QUASIRAND_INLINE void end_leaf(u32 done) {
        const u32 steps = target.job.joint.plan.steps, pitch = target.pitch();
        const u32 lead = (u32)((u64)target.out / sizeof(Real));
        const bool start_alike = (pitch | (Shape::factors > 1 ? steps : 0)) % UNIT == 0;
        const u32 most_kept = start_alike ? (lead + stored) % UNIT : UNIT - 1;
        // A path that fits the segment is stored once, at its end. Such a path has no units.
        const bool has_room =
            (UNIT == 1 && steps <= SEGMENT) || most_kept + done - stored + Shape::leaf <= SEGMENT;
        if (done < steps && has_room) return;
        __syncthreads();
#pragma unroll 1
        for (u32 task = threadIdx.x; task < DOWN * ACROSS; task += THREADS) {
            const u32 first = task / ACROSS, factor = task % ACROSS / (RUN / VECTOR);
            const u32 path = first * pitch + factor * steps;
            const auto unit_start = [&](u32 step) {
                return (int)(step - (lead + path + step) % UNIT);
            };
            const int end = done < steps ? unit_start(done) : (int)steps,
                      along = (int)(task % (RUN / VECTOR)) * VECTOR;
            const int to_sector = (int)(-(lead + path) % SECTOR),
                      head = to_sector > HEAD ? 0 : to_sector;
            if (factor >= target.factors) continue;
#pragma unroll 1
            for (int step = unit_start(stored) + along; step < end; step += RUN)
                if (step + VECTOR > head) store(target.out + path + step, first, factor, step, end);
            const int step = head - VECTOR - along;
            if (HEAD > 0 && done == steps && step + VECTOR > 0)
                store(target.out + path + step, first, factor, step, head);
        }
        __syncthreads();
        stored = done;
    }

  private:
    QUASIRAND_INLINE static u32 slot(u32 step) {
        return (int)step < HEAD && HEAD ? SEGMENT + step : step % SEGMENT;
    }

    // Stores one vector of each of the thread's points, of which `out` is the first's.
    QUASIRAND_INLINE void store(Real* out, int first, u32 factor, int step, int end) const {
        const Real* const column = gathered + first * PITCH + factor * SLOTS;
        const auto value = [&](int point, int k) { return column[point * PITCH + slot(step + k)]; };
        const u32 pitch = target.pitch();
        if (POINTS % DOWN == 0 && target.end_point - target.first_point == POINTS && step >= 0 &&
            step + VECTOR <= end) {
            constexpr int together = 16 / VECTOR < 8 ? 16 / VECTOR : 8;
#pragma unroll together
            for (int point = 0; point < POINTS; point += DOWN) {
                Vector<Real, VECTOR> whole;
#pragma unroll
                for (int k = 0; k < VECTOR; k++) whole.of[k] = value(point, k);
                *(Vector<Real, VECTOR>*)(out + (u32)point * pitch) = whole;
            }
            return;
        }
#pragma unroll 2
        for (int point = 0; point < POINTS; point += DOWN)
#pragma unroll
            for (int k = 0; k < VECTOR; k++)
                if (target.has(first + point) && step + k >= 0 && step + k < end)
                    out[(u32)point * pitch + k] = value(point, k);
    }

    // The values in a store, and those of a path that the block's threads store at once: whole
    // units or, with none, the segment.
    static constexpr int VECTOR = UNIT > 1 ? 16 / sizeof(Real) : 1,
                         RUN = UNIT > 1 ? 1 << Log2<SEGMENT>::value : SEGMENT,
                         SECTOR = 32 / sizeof(Real);
    // The tasks of one point, and the points that are stored at once. A task's points lie whole
    // units apart.
    static constexpr int ACROSS = Shape::factors * RUN / VECTOR,
                         DOWN =
                             1 << Log2<(THREADS / ACROSS > UNIT ? THREADS / ACROSS : UNIT)>::value;
    const Target& target;
    Real *gathered, *own;
    // Each path has been stored up to the start of this step's unit.
    u32 stored = 0;
};
#endif

// A launch sets this memory aside, since a kernel may declare no more than 48 KiB.
struct Shared {
    Normals::Shared normals;
    Real waiting[Shape::depth ? Shape::depth * Shape::width * THREADS : 1];
    Sink::Shared gathered;
};
static_assert(sizeof(Shared) <= LAUNCH_BYTES, "the host must know its size");

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(__HIPCC_RTC__)
extern __shared__ uint4 launch_memory[];
#endif

extern "C" __global__ void QUASIRAND_LAUNCH_BOUNDS(THREADS, BLOCKS) run(const Job job) {
    const Plan& plan = job.joint.plan;
    const Place place(job.source, (plan.factors + Shape::factors - 1) / Shape::factors, job.offset);
    const u64 values = job.points * job.dimensions;
    if (place.has_no_points(job.out, values, job.first_block)) return;
    // Where the block's first point lies in the output: before its start, if the offset is not
    // aligned.
    const u32 shift = log_stride(job);
    const u64 block = job.first_block + blockIdx.x, stride = 1 << shift;
    const i64 start = (i64)((block & -stride) * POINTS + (block & stride - 1)) -
                      (i64)(place.offset & POINTS * stride - 1);
    // How many of its points lie before the output's start, and before its end.
    const i64 before = (i64)(stride - 1 - start) >> shift,
              rest = (i64)(job.points + stride - 1 - start) >> shift;
    if (MAY_STRIDE && (rest <= before || rest <= 0)) return;
    const u32 first_factor = place.index * Shape::factors,
              column = job.first_dimension + first_factor * plan.steps;
    const i64 position =
        IS_POINT_MAJOR ? start * job.dimensions + column : start + (i64)(column * job.points);
    const Target target = {job,
                           job.out + place.part * values + position,
                           before > 0 ? (int)before : 0,
                           rest < POINTS ? (int)rest : POINTS,
                           first_factor,
                           plan.factors - first_factor};

    const Sequence sequence(job.source, place.replicate);
    Shared& shared = *(Shared*)launch_memory;
    Normals normals(sequence, job.source.view, place.offset + (u64)start, shift,
                    plan.dimensions + (Shape::is_mixed ? 0 : place.index * plan.draws), plan.draws,
                    shared.normals);
    Inputs inputs(normals, plan, place.index);
    Sink sink(target, shared.gathered);
    Walk<Shape, Inputs, Sink>(plan, inputs, sink, stage_rotation<Shape>(plan),
                              shared.waiting + threadIdx.x)
        .run();
}
