// Stores paths or correlated values, each value once. The grid is runs of points by groups of
// factors.
//
// A file before this one defines the Normals and the Inputs that the block walks on: normals.h for
// a few factors, or mixer.h for many.
//
// Where neighbouring threads have neighbouring values of the output, they store a value as soon as
// it is finished. Along a point-major path they would each write a different cache line. So the
// block gathers up to a SEGMENT of steps in shared memory, and then threads take neighbouring
// steps.
//
// With segments of 4 and paths of 8 steps, thread 5 builds the path of point 5. After step 3 the
// block waits, and threads 0 to 3 store out[0] to out[3], the start of path 0. Threads 4 to 7 store
// out[8] to out[11], that of path 1, and so on. After step 7 they store the ends likewise.

// Mirrors PathJob in src/backend/gpu/arguments.rs.
struct Job {
    SequenceSource source;
    JointSource joint;
    Real* out;
    u64 offset, points, first_block, tiles_per_block; // the last is always 1
    u32 first_dimension, dimensions; // where the paths start in a point, and its length
};

// The block's part of the output.
struct Target {
    const Job& job;
    Real* out; // the value of its first point, factor and step, which may not exist
    int first_point, end_point; // those that the request has
    u32 first_factor, factors;  // likewise

    QUASIRAND_INLINE bool has(int point) const { return point >= first_point && point < end_point; }

    // The thread's value `i`. Those of factors past the last mean nothing.
    QUASIRAND_INLINE Real output(int i, Real value) const {
        const u32 factor = Inputs::first_factor() + Inputs::factor(i);
        return job.joint.output<Shape>(first_factor + (factor < factors ? factor : 0), value);
    }
};

#if SEGMENT == 0
class Sink {
  public:
    QUASIRAND_INLINE Sink(const Target& target) : target(target) {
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
    QUASIRAND_INLINE Sink(const Target& target) : target(target) {
        __shared__ Real shared[POINTS * PITCH];
        gathered = shared;
        own = shared + Inputs::first_point() * PITCH + Inputs::first_factor() * SEGMENT;
    }

    QUASIRAND_INLINE void operator()(u32, const Real (&values)[Shape::width]) {
#pragma unroll
        for (int i = 0; i < Shape::width; i++)
            own[Inputs::point(i) * PITCH + Inputs::factor(i) * SEGMENT + pending] =
                target.output(i, values[i]);
        pending++;
    }

    QUASIRAND_INLINE void end_leaf(u32 done) {
        const u32 steps = target.job.joint.plan.steps, pitch = target.job.dimensions;
        if (pending + Shape::leaf <= SEGMENT && done < steps) return;
        __syncthreads();
        const int first = threadIdx.x / ACROSS;
#pragma unroll 1
        for (u32 column = threadIdx.x % ACROSS; column < COLUMNS && first < DOWN;
             column += ACROSS) {
            if (column / SEGMENT >= target.factors || column % SEGMENT >= pending) continue;
            Real* const out = target.out + (first * pitch + column / SEGMENT * steps + done -
                                            pending + column % SEGMENT);
            const auto store = [&](int point) {
                out[(u32)point * pitch] = gathered[(first + point) * PITCH + column];
            };
            if (POINTS % DOWN == 0 && target.end_point - target.first_point == POINTS) {
#pragma unroll 8
                for (int point = 0; point < POINTS; point += DOWN) store(point);
            } else {
#pragma unroll 4
                for (int point = 0; point < POINTS; point += DOWN)
                    if (target.has(first + point)) store(point);
            }
        }
        __syncthreads();
        pending = 0;
    }

  private:
    // An odd pitch puts a step's points in different banks.
    static constexpr int COLUMNS = Shape::factors * SEGMENT, PITCH = COLUMNS | 1;
    // The threads that store one point's columns, and the points that the block stores at once.
    static constexpr int ACROSS = COLUMNS < THREADS ? COLUMNS : THREADS, DOWN = THREADS / ACROSS;
    const Target& target;
    Real *gathered, *own;
    u32 pending = 0;
};
#endif

extern "C" __global__ void QUASIRAND_LAUNCH_BOUNDS(THREADS, BLOCKS) run(const Job job) {
    const Plan& plan = job.joint.plan;
    const Place place(job.source, (plan.factors + Shape::factors - 1) / Shape::factors, job.offset);
    const u64 values = job.points * job.dimensions;
    if (place.has_no_points(job.out, values, job.first_block)) return;
    // Where the block's first point lies in the output: before its start, if the offset is not
    // aligned.
    const i64 start = (i64)(job.first_block + blockIdx.x) * POINTS - (i64)(place.offset % POINTS),
              rest = (i64)job.points - start;
    const u32 first_factor = place.index * Shape::factors,
              column = job.first_dimension + first_factor * plan.steps;
    const i64 position =
        IS_POINT_MAJOR ? start * job.dimensions + column : start + (i64)(column * job.points);
    const Target target = {job,
                           job.out + place.part * values + position,
                           start < 0 ? (int)-start : 0,
                           rest < POINTS ? (int)rest : POINTS,
                           first_factor,
                           plan.factors - first_factor};

    const Sequence sequence(job.source, place.replicate);
    Normals normals(sequence, job.source.view, place.offset + (u64)start,
                    plan.dimensions + (Shape::is_mixed ? 0 : place.index * plan.draws));
    Inputs inputs(normals, plan, place.index);
    Sink sink(target);
    __shared__ Real waiting[Shape::depth ? Shape::depth * Shape::width * THREADS : 1];
    Walk<Shape, Inputs, Sink>(plan, inputs, sink, stage_rotation<Shape>(plan),
                              waiting + threadIdx.x)
        .run();
}
