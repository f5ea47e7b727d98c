// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the hosts of a job send in one iteration. */
#pragma once

#include "../network/network.hh"

/* Its iteration ends, and stops the engine, when all that it has posted has completed. */
class Job : public Application
{
      public:
	explicit Job(Network &network) : network(network)
	{
	}

	/* Posts the first messages of an iteration. */
	virtual void iterate() = 0;
	void completed(Qp &qp) override;

	bool is_idle() const
	{
		return !outstanding;
	}

	/* An iteration's time if nothing but the busiest host's link held it up. */
	Picos least_time = 0;
	/* From the post of each small request to its completion. */
	std::vector<double> latencies_ns;

      protected:
	/* Hosts are numbered within the job. */
	Qp &connect(u64 from, u64 to, u64 process, u64 bytes);
	void post(Qp &qp);
	/* Of one message on a host's link. */
	Picos message_time() const;

	Network &network;
	u64 outstanding = 0; /* messages */
};

std::unique_ptr<Job> create_job(Network &network);
