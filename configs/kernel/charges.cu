/* The energy of charges on a sphere. Twelve are best at the corners of an icosahedron, at
 * 49.16525306. A block takes a point, and its threads share out the charges. */
__global__ void cost(Batch batch)
{
    __shared__ real place[CHARGES][3];
    __shared__ double energy[CHARGES];
    const real *polar = batch.x[blockIdx.x], *azimuth = polar + CHARGES;

    for (int i = threadIdx.x; i < CHARGES; i += blockDim.x) {
        place[i][0] = sin(polar[i]) * cos(azimuth[i]);
        place[i][1] = sin(polar[i]) * sin(azimuth[i]);
        place[i][2] = cos(polar[i]);
    }
    __syncthreads();

    for (int i = threadIdx.x; i < CHARGES; i += blockDim.x) {
        energy[i] = 0;
        for (int j = 0; j < i; j++) {
            real square = 0;
            for (int axis = 0; axis < 3; axis++)
                square += pow(place[i][axis] - place[j][axis], 2);
            energy[i] += 1 / sqrt(square);
        }
    }
    __syncthreads();

    if (threadIdx.x == 0) {
        double sum = 0;
        for (int i = 0; i < CHARGES; i++)
            sum += energy[i];
        batch.costs[blockIdx.x][0] = sum;
    }
}
