// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* No congestion control. Only the QP's limit on unacknowledged packets holds it back. */
#include "../network/control.hh"

namespace
{
class None : public Control
{
      public:
	explicit None(const Surroundings &surroundings)
	{
		rate_bps = host_bps(surroundings.options);
	}

	void acknowledged(const Feedback & /* ack */) override
	{
	}
};
} // namespace

std::unique_ptr<Control> create_none(const Surroundings &surroundings)
{
	return std::make_unique<None>(surroundings);
}
