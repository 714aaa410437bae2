// What an integrand is given. A single input is computed when it is asked for. Paths and correlated
// values are walked as they are asked for, step by step, or else beforehand, if the point
// IS_STORED.
//
// The host lists each joint's Shape in JOINTS. A point of one joint alone has that one's steps and
// factors, and any other has a step for each dimension.
#pragma once

#include "../combine/walk.h"
#include "tile.h"

// HIP's compiler would call a large integrand, and keep all that it is given in scratch memory.
#if defined(__HIPCC__) || defined(__HIPCC_RTC__)
#define INLINES_ITS_CALLS __attribute__((flatten))
#else
#define INLINES_ITS_CALLS
#endif

// The normals of a joint's slots, in their order.
struct SlotNormals {
    const Tile& tile;
    Slot next;

    template <int count> QUASIRAND_INLINE void draw(Real (&normals)[count][1]) {
#pragma unroll
        for (int k = 0; k < count; k++) normals[k][0] = tile.normal(next.after(k));
        next = next.after(count);
    }
};

// Every factor's value at one step: in registers, or else in memory, `stride` apart.
template <int factors, int stride> struct StepOf {
    Real held[stride ? 1 : factors];
    const Real* first;

    // NaN for a factor that the point does not have.
    QUASIRAND_INLINE Real operator[](int factor) const {
        if (factor < 0 || factor >= factors) return not_a_number();
        if constexpr (stride != 0) return first[factor * stride];
        Real value = held[0];
        // Registers cannot be indexed. With a constant, this costs nothing.
#pragma unroll
        for (int k = 1; k < (stride ? 1 : factors); k++) value = k == factor ? held[k] : value;
        return value;
    }

    QUASIRAND_INLINE operator Real() const {
        static_assert(
            factors == 1,
            "a step of several factors has a value for each: take it as `auto`, and index it");
        return (*this)[0];
    }
};

template <class Shape, class Visit> struct StepSink {
    const JointSource& joint;
    Visit& visit;

    template <class Values>
    INLINES_ITS_CALLS QUASIRAND_INLINE void operator()(u32 step, Values& values) {
        StepOf<Shape::factors, Shape::is_wide ? threads : 0> outputs;
        constexpr int together = Shape::is_wide ? 2 : Shape::factors;
#pragma unroll together
        for (int factor = 0; factor < Shape::factors; factor++)
            (Shape::is_wide ? values[factor] : outputs.held[factor]) =
                joint.output<Shape>(factor, values[factor]);
        outputs.first = Shape::is_wide ? &values[0] : nullptr;
        visit((int)step, outputs);
    }

    QUASIRAND_INLINE void end_leaf(u32) {}
};

template <class Shape, class Visit>
QUASIRAND_INLINE void walk_joint(const Tile& tile, Visit&& visit) {
    const JointSource& joint = tile.job.joints[Shape::number];
    const Plan plan = joint.plan;
    SlotNormals normals = {tile, tile.slot(Shape::first_slot)};
    typename Choose<Shape::is_wide, WideInputs<Shape, SlotNormals>,
                    OwnInputs<Shape, SlotNormals>>::type inputs = {normals, plan.mixing};
    const Row<Shape> memory = {tile.work};
    if constexpr (Shape::is_wide) inputs.unmixed = memory.after(UNMIXED);
    StepSink<Shape, Visit> sink = {joint, visit};
    Walk<Shape, decltype(inputs), decltype(sink)>(
        plan, inputs, sink, Shape::stages_rotation ? tile.rotation : plan.rotation, tile.work)
        .run();
}

// Calls `keep(dimension, value)` for each of a point's values from `first` on, which has these
// joints.
template <class... Shapes> struct Joints {
    QUASIRAND_INLINE static const Real* first_rotation(const Job&) { return nullptr; }

    template <class Keep>
    QUASIRAND_INLINE static void for_each_value(const Tile& tile, Keep keep, int first = 0) {
        for (int j = first; j < DIMENSIONS; j++) keep(j, tile.single(j));
    }
};

template <class Shape, class... Later> struct Joints<Shape, Later...> {
    typedef Shape First;

    QUASIRAND_INLINE static const Real* first_rotation(const Job& job) {
        return stage_rotation<Shape>(job.joints->plan);
    }

    template <class Keep>
    QUASIRAND_INLINE static void for_each_value(const Tile& tile, Keep keep, int first = 0) {
        for (int j = first; j < Shape::first_dimension; j++) keep(j, tile.single(j));
        walk_joint<Shape>(tile, [&](int step, const auto& values) {
            constexpr int together = Shape::is_wide ? 1 : Shape::factors;
#pragma unroll together
            for (int factor = 0; factor < Shape::factors; factor++)
                keep(Shape::first_dimension + factor * Shape::steps + step, values[factor]);
        });
        Joints<Later...>::for_each_value(tile, keep,
                                         Shape::first_dimension + Shape::factors * Shape::steps);
    }
};

class Point {
  public:
    static constexpr int dimensions = DIMENSIONS, steps = STEPS, factors = dimensions / steps;

    // It makes what has to be stored.
    QUASIRAND_INLINE explicit Point(const Tile& tile)
        : tile(tile),
          stored(
              block_memory<Real, IS_STORED ? dimensions * threads : 0, STORED_OFFSET, 2>(tile.job) +
              threadIdx.x) {
        if constexpr (IS_STORED)
            Joints<JOINTS>::for_each_value(tile,
                                           [&](int j, Real value) { stored[j * threads] = value; });
    }

#if IS_STREAMED
    // An integrand that also reads by index fails to compile here, and the host then stores its
    // points.
    template <class Visit> QUASIRAND_INLINE void for_each_step(Visit&& visit) const {
        walk_joint<Joints<JOINTS>::First>(tile, visit);
    }
#else
    // NaN for a dimension that the point does not have.
    QUASIRAND_INLINE Real operator[](int dimension) const {
        if (dimension < 0 || dimension >= dimensions) return not_a_number();
        return IS_STORED ? stored[dimension * threads] : tile.single(dimension);
    }

    template <class Visit> QUASIRAND_INLINE void for_each_step(Visit&& visit) const {
#pragma unroll 4
        for (int step = 0; step < steps; step++) {
            StepOf<factors, IS_STORED ? steps * threads : 0> values = {{}, stored + step * threads};
            if constexpr (!IS_STORED) values.held[0] = tile.single(step);
            visit(step, values);
        }
    }
#endif

  private:
    const Tile& tile;
    Real* const stored;
};
