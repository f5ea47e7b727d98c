// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The labels of a process's Slurm job and Kubernetes pod. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <process/job.h>
#include <util/text.h>

#include "unit.h"

#define UID "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0"

static struct job job_from(const char *name, const char *contents, size_t size)
{
	char directory[] = "/tmp/powercc-job-XXXXXX";
	struct message path;
	struct job job;
	FILE *file;

	assert_non_null(mkdtemp(directory));
	complain(&path, "%s/%s", directory, name);
	file = fopen(path.text, "w");
	assert_non_null(file);
	fwrite(contents, 1, size, file);
	fclose(file);
	job = job_read(directory);
	unlink(path.text);
	rmdir(directory);
	return job;
}

#define JOB_FROM(name, contents) job_from(name, contents, sizeof(contents) - 1)

TEST(job_and_rank_come_from_the_environment)
{
	const struct job job = JOB_FROM(
		"environ", "X=SLURM_JOB_ID=1\0SLURM_JOB_ID=4711\0SLURM_JOB_IDS=2\0SLURM_PROCID=0");

	assert_string_equal(job.labels[JOB_SLURM_JOB], "4711");
	assert_string_equal(job.labels[JOB_SLURM_RANK], "0");
	assert_string_equal(job.labels[JOB_POD], "");
}

TEST(pod_comes_from_either_cgroup_driver)
{
	const struct job plain = JOB_FROM("cgroup", "0::/kubepods/burstable/pod" UID "/5d41\n");
	const struct job systemd = JOB_FROM(
		"cgroup",
		"0::/kubepods.slice/kubepods-pod0f1e2d3c_4b5a_4978_8796_a5b4c3d2e1f0.slice/a.scope\n");
	const struct job other = JOB_FROM("cgroup", "0::/machine.slice/libpod-" UID UID ".scope\n");

	assert_string_equal(plain.labels[JOB_POD], UID);
	assert_string_equal(systemd.labels[JOB_POD], UID);
	assert_string_equal(other.labels[JOB_POD], "");
}

TEST(long_label_is_cut)
{
	const struct job job = JOB_FROM("environ", "POD_NAME=" UID UID);

	assert_int_equal(strlen(job.labels[JOB_POD]), JOB_LABEL_BYTES - 1);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(job_and_rank_come_from_the_environment),
		CASE(pod_comes_from_either_cgroup_driver),
		CASE(long_label_is_cut),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
