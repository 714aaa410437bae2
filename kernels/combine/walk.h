// Follows a plan. A thread has `width` values of each node: of several points, or several factors,
// or both. They are in registers, or else in memory, if the Shape `is_wide`.
//
// The nodes come depth first, so values are finished in the order of time, and go to a sink at
// once. For 4 steps, a bridge makes step 3 and then step 1, which both wait. Step 0 lies between 0
// and the waiting step 1, and finishes both. Step 2 lies between steps 1 and 3, and finishes the
// rest. So a node's left neighbour is the last finished value, and its right one the last that
// waits.
//
// Only the upper nodes wait in memory. They cut the path into leaves of `leaf` steps, or one fewer,
// whose nodes the compiler lays out in a row. A running sum is all leaves.
#pragma once

#include "wide.h"

// `Inputs` draws the next nodes' inputs. `Sink` takes each step's values, and hears of each leaf's
// end.
template <class Shape, class Inputs, class Sink> class Walk {
  public:
    static constexpr int width = Shape::width, leaf = Shape::leaf, rotated = Shape::rotated;
    typedef typename Choose<Shape::is_wide, Row<Shape>, Real[width]>::type Values;

    // `memory` has `depth` rows of this thread's. A wide walk's has `LEADING + rotated + 1` more,
    // and leaves `right` where it waits.
    QUASIRAND_INLINE Walk(const Plan& plan, Inputs& inputs, Sink& sink, const Real* rotation,
                          Real* memory)
        : plan(plan), inputs(inputs), sink(sink), node(plan.nodes), rotation(rotation),
          memory{memory}, waiting(this->memory.after(Shape::is_wide ? LEADING + rotated : 0)) {}

    QUASIRAND_INLINE void run() {
        draw_leading();
        Values right;
        place(left, LEFT), place(right, LEADING + rotated);
#pragma unroll together
        for (int i = 0; i < width; i++) left[i] = right[i] = 0;
        if constexpr (Shape::starts_at_zero) finish(right);
#pragma unroll 1
        for (u32 number = 0; number < (Shape::is_one_step ? 1 : plan.leaf_count); number++) {
            if constexpr (Shape::depth == 0) add_steps();
            else bridge_leaf(load(plan.leaves + number), right);
            sink.end_leaf(step);
        }
    }

  private:
    // A wide walk has leaves of one step, and its values take these rows of the memory.
    QUASIRAND_INLINE void place(Values& values, int row) const {
        if constexpr (Shape::is_wide) values = memory.after(row);
    }

    QUASIRAND_INLINE void add_steps() {
        Values drawn[leaf];
        place(drawn[0], PASSING);
        inputs.draw(drawn);
        // A branch at every step would keep the draws' waits from overlapping.
        if (leaf == 1 || step + leaf <= plan.steps) {
#pragma unroll
            for (int k = 0; k < leaf; k++) add_step(node + k, drawn[k]);
            node += leaf;
            return;
        }
#pragma unroll 1
        while (step < plan.steps) {
            add_step(node++, drawn[0]);
#pragma unroll
            for (int k = 0; k < (leaf - 1) * width; k++)
                drawn[k / width][k % width] = drawn[k / width + 1][k % width];
        }
    }

    QUASIRAND_INLINE void add_step(const Node* own, Values& input) {
        const Real deviation = load(&own->deviation);
#pragma unroll together
        for (int i = 0; i < width; i++) input[i] = fused(input[i], deviation, left[i]);
        finish(input);
    }

    QUASIRAND_INLINE void bridge_leaf(u32 header, Values& right) {
#pragma unroll 1
        for (u32 above = header / 2; above > 0; above--) {
            const Node upper = load_whole(node++);
            Values input[1];
            place(input[0], PASSING);
            if (!Shape::draws_above || (rotated > 0 && (int)upper.rank < rotated))
                rotate((u32)upper.rank, input[0]);
            else inputs.draw(input);
#pragma unroll together
            for (int i = 0; i < width; i++) {
                if (!Shape::is_wide) waiting[i] = right[i];
                (Shape::is_wide ? waiting.after(1)[i] : right[i]) =
                    upper(input[0][i], left[i], right[i]);
            }
            waiting = waiting.after(1);
            if constexpr (Shape::is_wide) right = waiting;
        }
        constexpr int count = drawn_before(leaf - 1);
        Values drawn[count > 0 ? count : 1];
        if constexpr (count > 0) inputs.draw(drawn);
        between<leaf - 1, 0, true>(drawn, right, header % 2);
        node += leaf - 1;
        waiting = waiting.after(-1);
        if constexpr (Shape::is_wide) right = waiting;
#pragma unroll
        for (int i = 0; i < (Shape::is_wide ? 0 : width); i++) right[i] = waiting[i];
    }

    // How many of a leaf's first nodes are not rotated.
    QUASIRAND_INLINE static constexpr int drawn_before(int place) {
        int count = 0;
        for (int k = 0; k < place; k++) count += !(Shape::rotated_in_leaf >> k & 1);
        return count;
    }

    // Makes the `count` values before `right`, from the leaf's `first` node on, and finishes them
    // all. With one fewer, only one half of a gap changes, so a short leaf lacks one node, in a
    // known place.
    template <int count, int first, bool may_be_short>
    QUASIRAND_INLINE void between(Values* drawn, const Values& right, bool is_short) {
        if constexpr (count == 0) {
            finish(right);
        } else {
            constexpr int before = (count - 1) / 2;
            constexpr bool is_rotated = Shape::rotated_in_leaf >> first & 1;
            constexpr int number = is_rotated ? 0 : drawn_before(first);
            const Node own = load_whole(node + first);
            Values value;
            if constexpr (is_rotated) rotate((u32)own.rank, value);
#pragma unroll together
            for (int i = 0; i < width; i++)
                value[i] = own(is_rotated ? value[i] : drawn[number][i], left[i], right[i]);
            if (!(count == 1 && may_be_short && is_short))
                between<before, first + 1, may_be_short && count % 2 == 1>(drawn, value, is_short);
            between<count / 2, first + 1 + before, may_be_short && count % 2 == 0>(drawn, right,
                                                                                   is_short);
        }
    }

    QUASIRAND_INLINE void finish(const Values& value) {
        Values output;
        place(output, PASSING);
#pragma unroll together
        for (int i = 0; i < width; i++) {
            const Real level = value[i];
            output[i] = Shape::increments ? level - left[i] : level;
            left[i] = level;
        }
        sink(step++, output);
    }

    // The inputs of the rotated ranks come first, and are kept to the end.
    QUASIRAND_INLINE void draw_leading() {
        constexpr int batch = Shape::leading_batch;
#pragma unroll
        for (int k = 0; k < rotated; k++) place(leading[k], LEADING + k);
#pragma unroll 1
        for (int first = 0; first < rotated; first += batch) {
            Values drawn[batch];
            place(drawn[0], LEADING + first);
            inputs.draw(drawn);
            // Registers cannot be indexed, so each batch pushes the earlier ones down.
#pragma unroll
            for (int k = 0; k < (Shape::is_wide ? 0 : rotated); k++)
#pragma unroll
                for (int i = 0; i < width; i++)
                    leading[k][i] =
                        k + batch < rotated ? leading[(k + batch) % kept][i] : drawn[k % batch][i];
        }
    }

    QUASIRAND_INLINE void rotate(u32 rank, Values& sums) const {
        typedef Vector<Real, 4> Weights;
        const Weights* const row = (const Weights*)rotation + rank * (rotated / 4);
#pragma unroll
        for (int first = 0; first < rotated; first += 4) {
            const Weights weights =
                Shape::stages_rotation ? row[first / 4] : load_whole(row + first / 4);
#pragma unroll together
            for (int i = 0; i < width; i++) {
                Real sum = first ? sums[i] : 0;
#pragma unroll
                for (int k = 0; k < 4; k++) sum = fused(weights.of[k], leading[first + k][i], sum);
                sums[i] = sum;
            }
        }
    }

    // A wide walk's loops stay short, or the compiler would keep an address for each factor.
    static constexpr int kept = rotated > 0 ? rotated : 1, together = Shape::is_wide ? 2 : width;
    const Plan& plan;
    Inputs& inputs;
    Sink& sink;
    const Node* node;
    const Real* rotation;
    const Row<Shape> memory;
    Row<Shape> waiting;
    Values left, leading[kept] = {};
    u32 step = 0;
};

// The inputs of a thread that has all of its points' factors, and so mixes its own normals. Its
// values are by factor, and then by point.
template <class Shape, class Normals> struct OwnInputs {
    static constexpr int factors = Shape::factors, sources = Shape::sources,
                         lanes = Shape::width / factors;
    Normals& normals;
    const Real* mixing; // [factor][source], with each row padded as a Vector is

    template <int count> QUASIRAND_INLINE void draw(Real (&inputs)[count][Shape::width]) {
        Real drawn[count * sources][lanes];
        normals.draw(drawn);
#pragma unroll
        for (int factor = 0; factor < factors; factor++) {
            Vector<Real, sources> weights = {};
            if constexpr (Shape::is_mixed) weights = ((const Vector<Real, sources>*)mixing)[factor];
#pragma unroll
            for (int k = 0; k < count; k++)
#pragma unroll
                for (int lane = 0; lane < lanes; lane++) {
                    Real sum = Shape::is_mixed ? 0 : drawn[k * sources + factor % sources][lane];
#pragma unroll
                    for (int source = 0; source < (Shape::is_mixed ? sources : 0); source++)
                        sum = fused(weights.of[source], drawn[k * sources + source][lane], sum);
                    inputs[k][factor * lanes + lane] = sum;
                }
        }
    }
};
