/* Pipelines, the real-time encoder and scores, for C99 and for languages that call C.
 *
 * No exception leaves these functions. A block that is refused leaves its stream as it was. A
 * handle serves one thread at a time, and owns what its calls give, which lasts until its next
 * call.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "basilar/export.h"

BASILAR_PUBLIC_BEGIN
#ifdef __cplusplus
extern "C" {
#endif

typedef enum basilar_status {
  BASILAR_OK = 0,
  BASILAR_INVALID_ARGUMENT = 1,
  BASILAR_OUT_OF_MEMORY = 2,
  BASILAR_SYSTEM_ERROR = 3
} basilar_status;

/* The cause of this thread's last failure. */
const char* basilar_last_error(void);

const char* basilar_version(void);

/* Pipelines */

typedef struct basilar_pipeline basilar_pipeline;

/* The RMS under a sliding window. */
typedef struct basilar_frames {
  double length; /* s */
  double hop;    /* s */
  int window;    /* a basilar_window */
  int log;       /* if not 0, give ln(max(RMS, floor)) */
  double floor;
} basilar_frames;

enum basilar_window { BASILAR_HANN = 0, BASILAR_HAMMING = 1, BASILAR_NO_WINDOW = 2 };

/* A 25 ms Hann window every 10 ms. */
basilar_frames basilar_default_frames(void);

typedef struct basilar_pipeline_options {
  double fs;                    /* of the samples; nothing is resampled */
  const double* source_fs;      /* the sound's rate before the caller resampled it, or NULL */
  const char* keep;             /* outputs, as "ihc,spikes"; NULL for the last model's main one */
  const double* output_fs;      /* the rate to which signals are lowered, or NULL */
  const basilar_frames* frames; /* or NULL */
  int trials;                   /* independent repeats of the random models */
  uint64_t seed;
  int threads;          /* for basilar_pipeline_run; 0 for all. Streams use one. */
  size_t largest_block; /* a stream's blocks up to this size neither allocate nor lock */
} basilar_pipeline_options;

basilar_pipeline_options basilar_default_pipeline_options(double fs);

typedef struct basilar_spike {
  int64_t sample;
  int32_t channel, fiber, ear, trial;
} basilar_spike;

/* A signal or a list of spikes. */
typedef struct basilar_output {
  const char* name; /* "model.output" */
  const char* unit;
  double fs;    /* columns a second */
  double start; /* the time of the clip's or the stream's first column, s */
  size_t channels;
  const double* cf; /* Hz, one a channel */
  size_t columns;

  /* A signal's rows, end to end: its channels, for each ear, fibre or lag. No rows for spikes. */
  size_t rows;
  const float* values;

  size_t spike_count;
  const basilar_spike* spikes;
} basilar_output;

/* The rate at which these models should run on sound that was recorded at `input_fs`. */
basilar_status basilar_working_rate(const char* models, double input_fs, double* fs);

/* `models` is spelled as on the command line, and starts with a cochlea. */
basilar_status basilar_pipeline_create(const char* models, const basilar_pipeline_options* options,
                                       basilar_pipeline** pipeline);
void basilar_pipeline_destroy(basilar_pipeline* pipeline);

/* Each gives 0 for NULL. */
size_t basilar_pipeline_output_count(const basilar_pipeline* pipeline);
double basilar_pipeline_latency(const basilar_pipeline* pipeline); /* of a stream, s */

/* These three point `outputs` at an array with an entry for each output. Samples are pascals; for
 * two ears, `count` covers the left one's and then the right one's. */

/* A whole clip. The stream is not disturbed. */
basilar_status basilar_pipeline_run(basilar_pipeline* pipeline, const float* samples, size_t count,
                                    const basilar_output** outputs);
/* The next block of the stream. */
basilar_status basilar_pipeline_process(basilar_pipeline* pipeline, const float* samples,
                                        size_t count, const basilar_output** outputs);
/* Gives what was held back, and ends the stream. */
basilar_status basilar_pipeline_flush(basilar_pipeline* pipeline, const basilar_output** outputs);

/* Starts a new stream, which allocates. */
basilar_status basilar_pipeline_reset(basilar_pipeline* pipeline);

/* The real-time encoder */

typedef struct basilar_encoder basilar_encoder;

enum basilar_goal {
  BASILAR_FOLLOW_LEVEL = 0,
  BASILAR_THRESHOLD = 1,
  BASILAR_SNR_DB = 2,
  BASILAR_SPIKE_RATE = 3
};

typedef struct basilar_encoder_options {
  double fs;
  const char* dictionary; /* the text from `basilar export`, made for `fs`; NULL for the default */
  int goal;               /* a basilar_goal */
  double goal_value;      /* for any but BASILAR_FOLLOW_LEVEL */
  double latency;         /* s; rounded down to whole strides */
  const int* max_active;  /* the most neurons that fire at once; NULL to suit the goal */
  size_t largest_block;   /* blocks up to this size neither allocate nor lock */
} basilar_encoder_options;

basilar_encoder_options basilar_default_encoder_options(double fs);

/* Spikes in order of sample, then channel. */
typedef struct basilar_code {
  size_t count;
  const int32_t* channel;
  const int64_t* sample; /* the atom's first */
  const float* amplitude;
} basilar_code;

basilar_status basilar_encoder_create(const basilar_encoder_options* options,
                                      basilar_encoder** encoder);
void basilar_encoder_destroy(basilar_encoder* encoder);

/* From an atom's first sample to the one that brings its spike; 0 for NULL. */
size_t basilar_encoder_latency_samples(const basilar_encoder* encoder);

basilar_status basilar_encoder_process(basilar_encoder* encoder, const float* samples, size_t count,
                                       basilar_code* code);
/* Gives what was held back, and ends the stream. */
basilar_status basilar_encoder_flush(basilar_encoder* encoder, basilar_code* code);
/* Starts a new stream. */
basilar_status basilar_encoder_reset(basilar_encoder* encoder);

/* HASPI, HASQI and HAAQI; basilar/scores.h says what they take and give. */

enum basilar_index { BASILAR_HASPI = 1, BASILAR_HASQI = 2, BASILAR_HAAQI = 4 };

typedef struct basilar_score_options {
  double fs;             /* of both sounds */
  int indices;           /* a sum of basilar_index */
  size_t audiogram_size; /* its frequencies, for one ear; 0 for normal hearing */
  const double* audiogram_hz;
  const double* audiogram_db;
  int amplified; /* if not 0, HASQI and HAAQI do not give the reference NAL-R's gain */
  int noise;     /* if 0, the ear has none */
  uint64_t seed;
  int threads; /* 0 for all */
} basilar_score_options;

/* All three indices, for normal hearing. */
basilar_score_options basilar_default_score_options(double fs);

typedef struct basilar_quality {
  double score, nonlinear, linear, cepstral_correlation, synchrony, loudness;
  double shape; /* HASQI's slope, or HAAQI's normalized spectrum */
} basilar_quality;

/* What was not asked for is NaN. */
typedef struct basilar_scores {
  double haspi;
  double haspi_correlations[10];
  basilar_quality hasqi, haaqi;
} basilar_scores;

basilar_status basilar_score(const float* reference, size_t reference_count, const float* processed,
                             size_t processed_count, const basilar_score_options* options,
                             basilar_scores* scores);

#ifdef __cplusplus
}
#endif
BASILAR_PUBLIC_END
